#include "source/table/table_catalog.h"

#include <algorithm>
#include <map>

#include "source/table/postgres_types.h"

namespace reknit::tables {
namespace {

std::vector<std::vector<std::string>> read_unique_keys(Database& database, const TableName& table) {
  std::vector<std::vector<std::string>> keys;
  std::string last_key;
  for (const auto& row : database.ask(database.question(CatalogQuestion::unique_keys, table))) {
    if (keys.empty() || row.at(0) != last_key) keys.emplace_back();
    last_key = row.at(0);
    keys.back().push_back(row.at(1));
  }
  std::erase_if(keys, [](const auto& key) { return std::count(key.begin(), key.end(), "") > 0; });
  return keys;
}

}  // namespace

TableKeys read_keys(Database& database, const TableName& table) {
  TableKeys keys;
  std::string last_key;
  for (const auto& row : database.ask(database.question(CatalogQuestion::keys, table))) {
    const std::string& column = row.at(1);
    const TableName other{row.at(2).empty() ? table.schema : row.at(2), row.at(3)};
    if (other.name.empty()) {
      keys.primary.push_back(column);
      continue;
    }
    if (keys.foreign.empty() || row.at(0) != last_key) keys.foreign.push_back({.table = other});
    last_key = row.at(0);
    keys.foreign.back().columns.push_back(column);
    keys.foreign.back().referenced.push_back(row.at(4));
  }
  return keys;
}

CatalogTable read_table(Database& database, const TableName& name) {
  CatalogTable table{.name = name, .keys = read_keys(database, name)};
  // The types are those that a read of the table would find.
  Sql all(database.dialect());
  std::map<std::string, Column> read;
  for (const Column& column : database.describe((all << "SELECT * FROM ").table(name))) {
    read[column.name] = column;
  }
  for (const auto& column : database.ask(database.question(CatalogQuestion::columns, name))) {
    if (const auto found = read.find(column.at(0)); found != read.end()) {
      table.columns.push_back({found->second, column.at(1), column.at(2) == "1"});
    }
  }
  return table;
}

std::vector<CatalogTable> read_catalog(Database& database, const std::string& schema) {
  std::vector<CatalogTable> tables;
  for (const auto& row : database.ask(database.question(CatalogQuestion::tables, {schema}))) {
    const TableName name{schema, row.at(0)};
    if (row.at(1) == "1") {
      tables.push_back({.name = name, .is_view = true});
      continue;
    }
    tables.push_back(read_table(database, name));
    tables.back().keys.unique = read_unique_keys(database, name);
  }
  return tables;
}

std::vector<std::string> read_schemas(Database& database) {
  std::vector<std::string> names;
  if (database.dialect() != SqlDialect::postgres) return names;
  for (const auto& row : database.ask(postgres_schemas())) names.push_back(row.at(0));
  return names;
}

}  // namespace reknit::tables
