#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/chunk.h"
#include "target/sqlite/layout.h"

namespace reknit::sqlite {

// Applies one batch, inside the caller's transaction.
class BatchWriter {
 public:
  BatchWriter(Database& database, const Schema& schema, const Batch& batch);

  void write();

 private:
  // For the rows that name one set of properties.
  struct Statements {
    std::unique_ptr<Statement> insert;
    std::unique_ptr<Statement> update;
    std::string into;                         // An insert, up to its first row.
    std::unique_ptr<Statement> insert_group;  // Made when it is first needed.
  };

  void create_all();
  bool insert_group(std::span<const Row> rows);
  void put(const Row& row, bool expects_new);
  std::size_t read_row(const Row& row, std::size_t first_value);
  void remove_vertices();
  std::vector<std::string> references_to_vertex();
  std::string unless_others_use_it();
  Statements& statements_for(const std::vector<PropertyId>& properties);
  void read_key(std::string_view key, std::size_t first_value = 0);
  bool run(Statement& statement, std::size_t value_count);
  void mark_json(std::string_view key, const Property& property, bool is_json);
  void forget_marks(std::string_view key);

  Database& database_;
  const Schema& schema_;
  const Batch& batch_;
  Layout layout_;
  Table table_;

  std::map<std::vector<PropertyId>, Statements> statements_;
  std::vector<PropertyId> properties_;
  std::vector<Value> values_;
  bool has_marks_;
  Statement mark_;
  Statement unmark_;
  Statement unmark_all_;
};

}  // namespace reknit::sqlite
