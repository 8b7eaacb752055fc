#pragma once

#include <string>
#include <vector>

#include "source/table/database.h"

// What a database says of its own tables. Call take_snapshot() first.
namespace reknit::tables {

struct CatalogColumn : Column {
  std::string declared_type;  // In the database's words, as in "numeric(10,2)".
  bool is_nullable = true;
};

struct ForeignKey {
  std::vector<std::string> columns;
  TableName table;
  std::vector<std::string> referenced;  // One for each of `columns`.
};

struct TableKeys {
  std::vector<std::string> primary;  // Empty if it has none.
  std::vector<ForeignKey> foreign;
  std::vector<std::vector<std::string>> unique;  // Only read_catalog() fills it.
};

struct CatalogTable {
  TableName name;
  bool is_view = false;
  std::vector<CatalogColumn> columns;  // None for a view, which may be broken.
  TableKeys keys;
};

// None for a view, or for a table that does not exist.
TableKeys read_keys(Database& database, const TableName& table);
// A table's or a view's columns, and its primary and foreign keys. Throws if it cannot be read.
CatalogTable read_table(Database& database, const TableName& name);
// The tables and views of a schema that the user may read, by name. Partitions are left out.
std::vector<CatalogTable> read_catalog(Database& database, const std::string& schema);
// The database's schemas in which the user may read a table.
std::vector<std::string> read_schemas(Database& database);

}  // namespace reknit::tables
