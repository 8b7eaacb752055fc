#pragma once

#include <memory>
#include <string>

#include "core/record.h"
#include "core/schema.h"
#include "source/text/json_value.h"

namespace reknit::events {

// Gives the columns of Debezium's rows the values that a read of their table would.
class DebeziumRows {
 public:
  // Appends the row's columns to a packed row. `schema` is that of the row's struct, or null.
  void put_row(std::string& out, const Node& row, const Node* schema, bool is_from_postgres);

 private:
  void put_column(std::string& out, std::string_view name, const Node& value, const Node* schema);
  void put_json(std::string& out, std::string_view name, const Node& value);
  Node scalar(const Node& value, const Node* schema);

  std::unique_ptr<JsonReader> json_ = make_json_reader();
  std::string text_;
  bool is_from_postgres_ = false;
};

// The schema of one field of a struct. Null if there is no such field, or no schema.
const Node* schema_of_field(const Node* struct_schema, std::string_view name);
PropertyType property_type_of(const Node& field_schema);

// Empty or 0 if the object has no such field.
std::string_view text_in(const Node* object, std::string_view name);
std::uint64_t count_in(const Node* object, std::string_view name);
const Node* object_in(const Node* object, std::string_view name);

}  // namespace reknit::events
