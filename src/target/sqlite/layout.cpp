#include "target/sqlite/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/hash.h"
#include "core/text.h"
#include "reknit/error.h"
#include "target/sqlite/reader.h"

namespace reknit::sqlite {
namespace {

// SQLite ignores the case of ASCII letters in names.
bool is_same_name(std::string_view left, std::string_view right) {
  return to_lower_ascii(left) == to_lower_ascii(right);
}

bool is_reserved(std::string_view name) {
  const std::string lower = to_lower_ascii(name);
  return lower.starts_with("sqlite_") || lower.starts_with("_reknit");
}

std::string_view sql_type(PropertyType type) {
  switch (type) {
    case PropertyType::untyped:
      return "";
    case PropertyType::integer:
    case PropertyType::unsigned_integer:
      return "INTEGER";
    case PropertyType::real:
      return "REAL";
    case PropertyType::boolean:
      return "BOOLEAN";
    case PropertyType::list:
      return "JSON";
    default:
      return "TEXT";
  }
}

std::string column_list(const Table& table, std::size_t first, std::size_t count) {
  std::string sql;
  for (std::size_t index = first; index < first + count; ++index) {
    sql += (sql.empty() ? "" : ", ") + sql_name(table.key[index].name);
  }
  return sql;
}

// Differs between a replaced type and its successor.
std::string shape_of(const Table& table) {
  std::set<std::string> columns;
  for (const Column& column : table.key) {
    columns.insert(fmt::format("{} {}", sql_name(column.name), type_name(column.type)));
  }
  std::string shape;
  for (const std::string& column : columns) shape += (shape.empty() ? "" : ", ") + column;
  return shape;
}

void add_key_columns(Table& table, const ElementType& type, const std::string& prefix) {
  for (const PropertyId id : type.key) {
    Column column{prefix + type.property(id).name, type.property(id).type};
    const auto clashes = [&](const Property& other) {
      return is_same_name(other.name, column.name);
    };
    const auto& properties = table.type.properties;
    while (!prefix.empty() && std::any_of(properties.begin(), properties.end(), clashes)) {
      column.name.insert(0, "_");
    }
    table.key.push_back(std::move(column));
  }
}

// SQLite's rules for what a column turns its values into.
std::string_view affinity_of(std::string_view declared_type) {
  const std::string lower = to_lower_ascii(declared_type);
  const auto has = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  if (has("int")) return "INT";
  if (has("char") || has("clob") || has("text")) return "STRING";
  if (lower.empty() || has("blob")) return "";
  return has("real") || has("floa") || has("doub") ? "FLOAT" : "INT";
}

// A column that converts a key would make two vertices one row.
void check_key_columns(const Table& table, const std::vector<StoredColumn>& stored) {
  for (const Column& column : table.key) {
    for (const StoredColumn& other : stored) {
      const std::string_view affinity = affinity_of(other.declared_type);
      if (!is_same_name(other.name, column.name) || affinity.empty() ||
          affinity == affinity_of(sql_type(column.type)))
        continue;
      throw Error(
          ErrorKind::guard,
          fmt::format("the column {} of table {} is {}, and would change the keys of {}",
                      sql_name(other.name), sql_name(table.name), other.declared_type, table.label),
          fmt::format("declare that key as {} in the manifest, or choose another --target",
                      affinity));
    }
  }
}

constexpr std::string_view declared_index_prefix = "_reknit_on_";

// The columns of each index that the manifest asks for, by a name that changes with their types.
std::map<std::string, std::string> declared_indexes(const Table& table) {
  std::map<std::string, std::string> indexes;
  if (table.type.status != TypeStatus::current) return indexes;
  for (const Index& index : table.type.indexes) {
    std::string columns;
    std::string shape = table.name;
    for (const std::string& name : index.properties) {
      columns += (columns.empty() ? "" : ", ") + sql_name(name);
      shape += type_name(table.type.property(table.type.find_property(name).value()).type);
    }
    indexes[fmt::format("{}{:016x}", declared_index_prefix, hash_of(shape + columns))] = columns;
  }
  return indexes;
}

}  // namespace

bool Table::has_column_for(PropertyId property) const {
  const Property& wanted = type.property(property);
  return !wanted.dropped ||
         std::none_of(type.properties.begin(), type.properties.end(), [&](const Property& other) {
           return !other.dropped && is_same_name(other.name, wanted.name);
         });
}

std::string Table::key_condition(std::size_t first, std::size_t count) const {
  std::string sql;
  for (std::size_t index = 0; index < count; ++index) {
    sql += fmt::format("{}{} IS ?{}", index == 0 ? "" : " AND ", sql_name(key[first + index].name),
                       index + 1);
  }
  return sql;
}

Table Layout::table(VertexTypeId type) {
  Table table{.label = schema_[type].name, .type = static_cast<const ElementType&>(schema_[type])};
  add_key_columns(table, table.type, "");
  name(table, {table.label});
  return table;
}

Table Layout::table(EdgeTypeId type) {
  const EdgeType& edge = schema_[type];
  const VertexType& source = schema_[edge.source];
  const VertexType& target = schema_[edge.target];
  Table table{.label = schema_.describe(edge),
              .type = static_cast<const ElementType&>(edge),
              .source_columns = source.key.size(),
              .target_columns = target.key.size()};
  add_key_columns(table, source, "source_");
  add_key_columns(table, target, "target_");
  add_key_columns(table, edge, "");

  const auto clashes = [&](const ElementType& other) {
    return &other != &edge && other.status == TypeStatus::current &&
           is_same_name(other.name, edge.name);
  };
  std::vector<std::string> choices;
  if (!is_reserved(edge.name) &&
      std::none_of(schema_.edges.begin(), schema_.edges.end(), clashes) &&
      std::none_of(schema_.vertices.begin(), schema_.vertices.end(), clashes)) {
    choices.push_back(edge.name);
  }
  choices.push_back(fmt::format("{}_{}_{}", source.name, edge.name, target.name));
  name(table, choices);
  return table;
}

std::optional<std::string> Layout::recorded(const Table& table, std::string_view field) {
  if (!database_.has_table("_reknit_tables")) return std::nullopt;
  Statement query(database_, fmt::format("SELECT {} FROM _reknit_tables WHERE type = ?", field));
  if (!query.bind(1, table.label).step()) return std::nullopt;
  return query.text(0);
}

void Layout::name(Table& table, const std::vector<std::string>& choices) {
  if (const auto known = recorded(table, "name")) {
    table.name = *known;
    return;
  }
  for (std::size_t choice = 0;; ++choice) {
    table.name = choice < choices.size()
                     ? choices[choice]
                     : fmt::format("{}_{}", choices.back(), choice - choices.size() + 2);
    if (!database_.has_table("_reknit_tables") ||
        !Statement(database_, "SELECT 1 FROM _reknit_tables WHERE name = ? COLLATE NOCASE")
             .bind(1, table.name)
             .run()) {
      return;
    }
  }
}

std::vector<StoredColumn> Layout::columns(const Table& table) {
  std::vector<StoredColumn> found;
  Statement query(database_, "SELECT name, type FROM pragma_table_info(?)");
  for (query.bind(1, table.name); query.step();) found.push_back({query.text(0), query.text(1)});
  return found;
}

bool Layout::exists(const Table& table) {
  const std::vector<StoredColumn> stored = columns(table);
  const auto is_stored = [&](const Column& column) {
    return std::any_of(stored.begin(), stored.end(),
                       [&](const auto& other) { return is_same_name(other.name, column.name); });
  };
  if (!std::all_of(table.key.begin(), table.key.end(), is_stored)) return false;
  const std::optional<std::string> shape = recorded(table, "key");
  if (!shape) check_key_columns(table, stored);
  return !shape || *shape == shape_of(table);
}

bool Layout::has_rows(const Table& table, const std::string& condition) {
  return Statement(database_,
                   fmt::format("SELECT 1 FROM {} WHERE {}", sql_name(table.name), condition))
      .run();
}

void Layout::create_bookkeeping() {
  database_.execute(
      "CREATE TABLE IF NOT EXISTS _reknit_checkpoint"
      " (ledger TEXT NOT NULL, epoch INTEGER NOT NULL, rows INTEGER NOT NULL);"
      "CREATE TABLE IF NOT EXISTS _reknit_tables"
      " (type TEXT PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL) WITHOUT ROWID;"
      "CREATE TABLE IF NOT EXISTS _reknit_json"
      " (type TEXT, key BLOB, property TEXT, PRIMARY KEY (type, key, property)) WITHOUT ROWID");
}

void Layout::drop_indexes_but(const Table& table, const std::map<std::string, std::string>& kept) {
  std::string sql;
  Statement query(database_, "SELECT name FROM pragma_index_list(?)");
  for (query.bind(1, table.name); query.step();) {
    const std::string index = query.text(0);
    if (index.starts_with(declared_index_prefix) && !kept.contains(index)) {
      sql += fmt::format("DROP INDEX {};", sql_name(index));
    }
  }
  if (!sql.empty()) database_.execute(sql);
}

void Layout::drop_indexes(const Table& table) {
  drop_indexes_but(table, {});
  database_.execute(fmt::format("DROP INDEX IF EXISTS {}; DROP INDEX IF EXISTS {}",
                                sql_name("_reknit_key_" + table.name),
                                sql_name("_reknit_in_" + table.name)));
}

void Layout::make_way_for(const Table& table, std::size_t new_rows) {
  constexpr std::size_t least_rows = 10'000;
  if (new_rows < least_rows || !exists(table)) return;
  // A trigger may search the table for each row.
  if (Statement(database_, "SELECT 1 FROM sqlite_schema WHERE type = 'trigger'").run())
    return create_indexes(table);
  if (!has_rows(table, fmt::format("1 LIMIT 1 OFFSET {}", new_rows))) drop_indexes(table);
}

// What is left in the table of a replaced type, or in a stranger's of the same name, is not ours.
void Layout::set_aside(const Table& table) {
  if (!recorded(table, "name")) {
    throw Error(ErrorKind::target,
                fmt::format("the database has a table {} that lacks the key columns of {}",
                            sql_name(table.name), table.label),
                "rename that table, or choose another --target");
  }
  if (!has_rows(table)) return database_.execute("DROP TABLE " + sql_name(table.name));
  drop_indexes(table);
  database_.execute(fmt::format("ALTER TABLE {} RENAME TO {}", sql_name(table.name),
                                sql_name(table.name + "_old_" + random_id().substr(0, 8))));
}

void Layout::create(const Table& table, bool with_dropped_properties) {
  std::vector<const Property*> properties;
  for (std::size_t index = 0; index < table.type.properties.size(); ++index) {
    const Property& property = table.type.properties[index];
    const auto id = static_cast<PropertyId>(index);
    if (!table.type.is_key(id) && table.has_column_for(id) &&
        (!property.dropped || with_dropped_properties)) {
      properties.push_back(&property);
    }
  }
  const auto definition = [](const auto& column) {
    return std::string(trim(fmt::format("{} {}", sql_name(column.name), sql_type(column.type))));
  };

  if (!exists(table)) {
    if (database_.has_table(table.name)) set_aside(table);
    std::string body;
    for (const Column& column : table.key) body += (body.empty() ? "" : ", ") + definition(column);
    for (const Property* property : properties) body += ", " + definition(*property);
    if (table.has_primary_key())
      body += fmt::format(", PRIMARY KEY ({})", column_list(table, 0, table.key.size()));
    // Without a rowid, each row over a kilobyte takes a page of its own.
    constexpr std::size_t most_properties_without_rowid = 64;
    const bool has_rowid =
        !table.has_primary_key() || properties.size() > most_properties_without_rowid;
    database_.execute(fmt::format("CREATE TABLE {} ({}){}", sql_name(table.name), body,
                                  has_rowid ? "" : " WITHOUT ROWID"));
  }
  const std::string shape = shape_of(table);
  if (recorded(table, "key") != shape) {
    Statement(database_, "REPLACE INTO _reknit_tables VALUES (?, ?, ?)")
        .bind(1, table.label)
        .bind(2, table.name)
        .bind(3, shape)
        .run();
  }

  drop_indexes_but(table, declared_indexes(table));
  const std::vector<StoredColumn> stored = columns(table);
  for (const Property* property : properties) {
    const auto column = std::find_if(stored.begin(), stored.end(), [&](const StoredColumn& other) {
      return is_same_name(other.name, property->name);
    });
    if (column == stored.end()) {
      database_.execute(
          fmt::format("ALTER TABLE {} ADD COLUMN {}", sql_name(table.name), definition(*property)));
    } else if (column->declared_type != sql_type(property->type)) {
      retype(table, *property, column->declared_type);
    } else if (column->name != property->name) {
      database_.execute(fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", sql_name(table.name),
                                    sql_name(column->name), sql_name(property->name)));
    }
  }
}

// A column converts what it is given to its own type, so it must follow its property's.
void Layout::retype(const Table& table, const Property& property, std::string_view old_type) {
  database_.execute(fmt::format(
      "ALTER TABLE {0} ADD COLUMN _reknit_new {2}; UPDATE {0} SET _reknit_new = {1};"
      "ALTER TABLE {0} DROP COLUMN {1}; ALTER TABLE {0} RENAME COLUMN _reknit_new TO {1}",
      sql_name(table.name), sql_name(property.name), sql_type(property.type)));
  if (property.type != PropertyType::untyped || (old_type != "BOOLEAN" && old_type != "JSON"))
    return;
  Statement mark(database_, "INSERT OR IGNORE INTO _reknit_json VALUES (?, ?, ?)");
  scan_table(database_, *this, table, [&](const StoredElement& element) {
    mark.bind(1, table.label).bind_blob(2, element.key).bind(3, property.name).run();
  });
}

void Layout::create_indexes(const Table& table) {
  const bool lacks_key = !Statement(database_, "SELECT 1 FROM pragma_table_info(?) WHERE pk")
                              .bind(1, table.name)
                              .run();
  if (lacks_key) {
    database_.execute(fmt::format("CREATE INDEX IF NOT EXISTS {} ON {} ({})",
                                  sql_name("_reknit_key_" + table.name), sql_name(table.name),
                                  column_list(table, 0, table.key.size())));
  }
  if (table.is_edge()) {
    database_.execute(fmt::format("CREATE INDEX IF NOT EXISTS {} ON {} ({})",
                                  sql_name("_reknit_in_" + table.name), sql_name(table.name),
                                  column_list(table, table.source_columns, table.target_columns)));
  }
  for (const auto& [index, indexed] : declared_indexes(table)) {
    database_.execute(fmt::format("CREATE INDEX IF NOT EXISTS {} ON {} ({})", sql_name(index),
                                  sql_name(table.name), indexed));
  }
}

void Layout::tidy(const Table& table) {
  if (table.type.status != TypeStatus::current) {
    if (has_rows(table)) return;
    database_.execute("DROP TABLE " + sql_name(table.name));
    Statement(database_, "DELETE FROM _reknit_tables WHERE type = ?").bind(1, table.label).run();
    return;
  }
  for (const StoredColumn& column : columns(table)) {
    const auto id = table.type.find_property(column.name);
    if (id && table.type.property(*id).dropped &&
        !has_rows(table, sql_name(column.name) + " IS NOT NULL")) {
      // It stays, empty, if someone's index or view uses it.
      database_.try_execute(fmt::format("ALTER TABLE {} DROP COLUMN {}", sql_name(table.name),
                                        sql_name(column.name)));
    }
  }
}

void check_names(const Schema& schema) {
  const auto check = [](std::set<std::string>& seen, const std::string& name,
                        const std::string& what) {
    if (name.find('\0') != std::string::npos) {
      throw Error(ErrorKind::manifest, "SQLite cannot hold a name with a NUL character");
    }
    if (!seen.insert(to_lower_ascii(name)).second) {
      throw Error(ErrorKind::manifest,
                  fmt::format("{} '{}' differs from another only in case", what, name),
                  "SQLite ignores case in names; rename one of them");
    }
  };
  const auto check_properties = [&](const ElementType& type) {
    std::set<std::string> seen;
    for (const Property& property : type.properties)
      check(seen, property.name, type.name + "'s property");
  };
  std::set<std::string> labels;
  for (const VertexType& type : schema.vertices) {
    if (is_reserved(type.name)) {
      throw Error(ErrorKind::manifest,
                  fmt::format("the vertex type '{}' has a reserved name", type.name),
                  "in SQLite a name cannot start with sqlite_ or _reknit");
    }
    check(labels, type.name, "the vertex type");
    check_properties(type);
  }
  for (const EdgeType& type : schema.edges) {
    std::set<std::string> none;
    check(none, type.name, "the relation");
    check_properties(type);
  }
}

}  // namespace reknit::sqlite
