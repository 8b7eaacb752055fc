#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/table_connector.h"
#include "core/value.h"

namespace reknit::tables {

enum class SqlDialect : std::uint8_t {
  shown,  // PostgreSQL's, with the values written in. For people to read: it is never run.
  postgres,
  mysql,
  sqlite,
};

// A statement being written. Names are quoted, and values are kept apart from the text.
class Sql {
 public:
  explicit Sql(SqlDialect dialect) : dialect_(dialect) {}

  Sql& operator<<(std::string_view sql);
  Sql& name(std::string_view identifier);
  // Means what the same word means unquoted in the user's own SQL, even if it is reserved.
  Sql& alias(std::string_view word);
  Sql& table(const TableName& table);
  // A scalar. A time is as IsoTime::text() gives it.
  Sql& value(Value value);
  Sql& text_value(std::string text) {
    return value({.kind = ValueKind::text, .text = std::move(text)});
  }

  SqlDialect dialect() const { return dialect_; }
  const std::string& text() const { return text_; }
  const std::vector<Value>& parameters() const { return parameters_; }

 private:
  SqlDialect dialect_;
  std::string text_;
  std::vector<Value> parameters_;
};

// A scalar as text that a database reads back as the same value.
std::string spell(const Value& value);

}  // namespace reknit::tables
