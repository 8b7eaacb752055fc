#include "target/sqlite/writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json.h"
#include "core/properties.h"
#include "target/target.h"

namespace reknit::sqlite {
namespace {

// Sparse records can name more sets of properties than are worth keeping statements for.
constexpr std::size_t most_statements = 256;
// SQLite inserts a group of rows much faster than as many single ones.
constexpr std::size_t most_group_rows = 64;
constexpr std::size_t most_group_values = 999;

std::string insertion(const std::string& into, std::size_t columns, std::size_t rows) {
  std::string row = "(?";
  for (std::size_t column = 1; column < columns; ++column) row += ", ?";
  // To undo a group alone, SQLite would copy each page that it touches. The chunk is undone anyway.
  std::string sql = (rows > 1 ? "INSERT OR FAIL " : "INSERT ") + into + row;
  for (std::size_t more = 1; more < rows; ++more) sql.append("), ").append(row);
  return sql + ") ON CONFLICT DO NOTHING";
}

}  // namespace

BatchWriter::BatchWriter(Database& database, const Schema& schema, const Batch& batch)
    : database_(database),
      schema_(schema),
      batch_(batch),
      layout_(database, schema),
      table_(is_on_edges(batch.operation) ? layout_.table(batch.edge_type())
                                          : layout_.table(batch.vertex_type())),
      values_(table_.key.size() + table_.type.properties.size()),
      has_marks_(Statement(database, "SELECT 1 FROM _reknit_json WHERE type = ?")
                     .bind(1, table_.label)
                     .run()),
      mark_(database, "INSERT OR IGNORE INTO _reknit_json VALUES (?, ?, ?)"),
      unmark_(database, "DELETE FROM _reknit_json WHERE (type, key, property) = (?, ?, ?)"),
      unmark_all_(database, "DELETE FROM _reknit_json WHERE type = ? AND key = ?") {}

void BatchWriter::write() {
  const Operation operation = batch_.operation;
  const bool creates =
      operation == Operation::create_vertices || operation == Operation::create_edges;
  const bool merges = operation == Operation::merge_vertices || operation == Operation::merge_edges;
  if (!layout_.exists(table_)) {
    if (!creates && !merges) return;
    layout_.create(table_, false);
  }
  if (!creates) layout_.create_indexes(table_);

  if (creates) {
    create_all();
  } else if (merges) {
    for (const Row& row : batch_.rows) put(row, false);
  } else if (operation == Operation::remove_edges) {
    Statement remove(database_, fmt::format("DELETE FROM {} WHERE {}", sql_name(table_.name),
                                            table_.key_condition()));
    for (const Row& row : batch_.rows) {
      read_key(row.key);
      run(remove, table_.key.size());
      forget_marks(row.key);
    }
  } else {
    remove_vertices();
  }
}

void BatchWriter::read_key(std::string_view key, std::size_t first_value) {
  ByteReader in(key);
  for (std::size_t index = 0; index < table_.key.size(); ++index)
    read_value(in, values_[first_value + index]);
}

bool BatchWriter::run(Statement& statement, std::size_t value_count) {
  for (std::size_t index = 0; index < value_count; ++index) {
    statement.bind(static_cast<int>(index + 1), values_[index]);
  }
  return statement.run();
}

void BatchWriter::create_all() {
  const std::size_t widest = values_.size();
  const std::size_t group_rows =
      std::clamp<std::size_t>(most_group_values / widest, 1, most_group_rows);
  // A group that fails is done again row by row, and a trigger would see its rows twice.
  const bool uses_groups =
      batch_.rows.size() >= group_rows &&
      !Statement(
           database_,
           "SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE")
           .bind(1, table_.name)
           .run();
  if (uses_groups) values_.resize(widest * group_rows);
  for (std::span<const Row> rest = batch_.rows; !rest.empty();) {
    const std::span<const Row> group = rest.first(std::min(group_rows, rest.size()));
    rest = rest.subspan(group.size());
    if (uses_groups && group.size() == group_rows && insert_group(group)) continue;
    for (const Row& row : group) put(row, true);
  }
}

// Returns false unless all rows name the same properties and are new. Some may be in by then.
bool BatchWriter::insert_group(std::span<const Row> rows) {
  const std::size_t columns = read_row(rows[0], 0);
  const std::vector<PropertyId> shared = properties_;
  for (std::size_t index = 1; index < rows.size(); ++index) {
    read_row(rows[index], index * columns);
    if (properties_ != shared) return false;
  }
  Statements& statements = statements_for(shared);
  if (!statements.insert_group) {
    statements.insert_group =
        std::make_unique<Statement>(database_, insertion(statements.into, columns, rows.size()));
  }
  run(*statements.insert_group, columns * rows.size());
  return database_.changed_rows() == rows.size();
}

// Returns the number of its values, with those of the key.
std::size_t BatchWriter::read_row(const Row& row, std::size_t first_value) {
  read_key(row.key, first_value);
  properties_.clear();
  for (PropertyReader patch(row.patch); patch.valid(); patch.next()) {
    if (!table_.has_column_for(patch.id())) continue;
    Value& value = values_[first_value + table_.key.size() + properties_.size()];
    properties_.push_back(patch.id());
    ByteReader in(patch.value());
    read_value(in, value);
    if (value.kind == ValueKind::list) {
      std::string json;
      put_json_value(json, value);
      value.text = std::move(json);
    }
    const Property& property = table_.type.property(patch.id());
    if (property.type == PropertyType::untyped) {
      mark_json(row.key, property,
                value.kind == ValueKind::list || value.kind == ValueKind::boolean);
    }
  }
  return table_.key.size() + properties_.size();
}

void BatchWriter::put(const Row& row, bool expects_new) {
  const std::size_t count = read_row(row, 0);
  const Statements& statements = statements_for(properties_);
  Statement& first = expects_new ? *statements.insert : *statements.update;
  Statement& second = expects_new ? *statements.update : *statements.insert;
  if (!run(first, count) && !run(second, count)) {
    throw ContentRefused(
        fmt::format("a constraint of the table {} refuses it", sql_name(table_.name)));
  }
}

BatchWriter::Statements& BatchWriter::statements_for(const std::vector<PropertyId>& properties) {
  if (const auto known = statements_.find(properties); known != statements_.end()) {
    return known->second;
  }
  if (statements_.size() == most_statements) statements_.clear();
  if (std::any_of(properties.begin(), properties.end(),
                  [&](PropertyId id) { return table_.type.property(id).dropped; })) {
    layout_.create(table_, true);
  }
  std::string columns;
  std::string settings;
  for (std::size_t index = 0; index < table_.key.size() + properties.size(); ++index) {
    const bool is_key = index < table_.key.size();
    const std::string column =
        sql_name(is_key ? table_.key[index].name
                        : table_.type.property(properties[index - table_.key.size()]).name);
    columns += (index == 0 ? "" : ", ") + column;
    if (!is_key)
      settings += fmt::format("{}{} = ?{}", settings.empty() ? "" : ", ", column, index + 1);
  }
  const std::string name = sql_name(table_.name);
  const std::string update =
      settings.empty() ? "SELECT 1 FROM " + name : fmt::format("UPDATE {} SET {}", name, settings);
  std::string into = fmt::format("INTO {} ({}) VALUES ", name, columns);
  const std::string insert = insertion(into, table_.key.size() + properties.size(), 1);
  return statements_[properties] = {
             std::make_unique<Statement>(database_, insert),
             std::make_unique<Statement>(database_, update + " WHERE " + table_.key_condition()),
             std::move(into)};
}

// For each end of an edge table at this vertex type: `table WHERE condition`.
std::vector<std::string> BatchWriter::references_to_vertex() {
  std::vector<std::string> references;
  for (std::size_t index = 0; index < schema_.edges.size(); ++index) {
    const EdgeType& edge = schema_.edges[index];
    if (edge.source != batch_.vertex_type() && edge.target != batch_.vertex_type()) continue;
    const Table table = layout_.table(static_cast<EdgeTypeId>(index));
    if (!layout_.exists(table)) continue;
    layout_.create_indexes(table);
    const auto add = [&](std::size_t first) {
      references.push_back(sql_name(table.name) + " WHERE " +
                           table.key_condition(first, table_.key.size()));
    };
    if (edge.source == batch_.vertex_type()) add(0);
    if (edge.target == batch_.vertex_type()) add(table.source_columns);
  }
  return references;
}

void BatchWriter::remove_vertices() {
  std::string remove = "DELETE FROM " + sql_name(table_.name) + " WHERE " + table_.key_condition();
  std::vector<std::unique_ptr<Statement>> detach;
  for (const std::string& edges : references_to_vertex()) {
    if (batch_.operation == Operation::release_vertices) {
      remove += fmt::format(" AND NOT EXISTS (SELECT 1 FROM {})", edges);
    } else {
      detach.push_back(std::make_unique<Statement>(database_, "DELETE FROM " + edges));
    }
  }
  if (batch_.operation == Operation::release_vertices) remove += unless_others_use_it();

  Statement statement(database_, remove);
  for (const Row& row : batch_.rows) {
    read_key(row.key);
    for (const auto& edges : detach) run(*edges, table_.key.size());
    run(statement, table_.key.size());
    forget_marks(row.key);
  }
}

// Others add properties as columns, and edges as tables with a foreign key.
std::string BatchWriter::unless_others_use_it() {
  std::string sql;
  Statement columns(database_, "SELECT name, dflt_value FROM pragma_table_info(?)");
  for (columns.bind(1, table_.name); columns.step();) {
    const auto id = table_.type.find_property(columns.text(0));
    if (id && table_.type.is_key(*id)) continue;
    const std::string unset = columns.text(1);
    sql +=
        fmt::format(" AND {} IS ({})", sql_name(columns.text(0)), unset.empty() ? "NULL" : unset);
  }
  Statement keys(database_,
                 "SELECT t.name, k.id, k.seq, k.\"from\", k.\"to\""
                 " FROM sqlite_schema t, pragma_foreign_key_list(t.name) k"
                 " WHERE t.type = 'table' AND k.\"table\" = ? COLLATE NOCASE ORDER BY 1, 2, 3");
  std::string closing;
  for (keys.bind(1, table_.name); keys.step(); closing = ")") {
    const std::size_t part = keys.number(2);
    sql += part > 0 ? " AND "
                    : fmt::format("{} AND NOT EXISTS (SELECT 1 FROM {} AS _reknit_other WHERE ",
                                  closing, sql_name(keys.text(0)));
    const std::string referenced = keys.text(4);
    sql += fmt::format(
        "_reknit_other.{} = {}.{}", sql_name(keys.text(3)), sql_name(table_.name),
        sql_name(referenced.empty() ? table_.key[part % table_.key.size()].name : referenced));
  }
  return sql + closing;
}

// An untyped column holds true as 1 and a list as text, so `_reknit_json` notes which are which.
void BatchWriter::mark_json(std::string_view key, const Property& property, bool is_json) {
  has_marks_ = has_marks_ || is_json;
  if (!has_marks_) return;
  (is_json ? mark_ : unmark_).bind(1, table_.label).bind_blob(2, key).bind(3, property.name).run();
}

void BatchWriter::forget_marks(std::string_view key) {
  if (has_marks_) unmark_all_.bind(1, table_.label).bind_blob(2, key).run();
}

}  // namespace reknit::sqlite
