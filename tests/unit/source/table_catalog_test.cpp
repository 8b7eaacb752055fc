#include "source/table/table_catalog.h"

#include <gtest/gtest.h>
#include <sqlite3.h>

#include <cstdlib>
#include <map>

#include "temporary_folder.h"

namespace reknit::tables {
namespace {

using Texts = std::vector<std::string>;

// test_tables.py makes the same tables on each server, and names it in REKNIT_TEST_DATABASE.
std::string database_in(const std::string& folder) {
  if (const char* url = std::getenv("REKNIT_TEST_DATABASE")) return url;
  sqlite3* file = nullptr;
  sqlite3_open((folder + "/source.db").c_str(), &file);
  EXPECT_EQ(sqlite3_exec(file, R"(
      CREATE TABLE "Order" (no INT, shop INT, total DECIMAL(10,2) NOT NULL, due DATE,
                            PRIMARY KEY (shop, no));
      CREATE TABLE line (id INT PRIMARY KEY, a INT, b INT, parent INT,
                         FOREIGN KEY (b, a) REFERENCES "order", FOREIGN KEY (parent) REFERENCES line (ID));
      CREATE VIEW recent AS SELECT due FROM "Order")",
                         nullptr, nullptr, nullptr),
            SQLITE_OK);
  sqlite3_close(file);
  return "sqlite:" + folder + "/source.db";
}

TEST(TableCatalog, HasColumnsTypesAndKeys) {
  const TemporaryFolder folder;
  const auto database = open_database({"", {database_in(folder.path)}});
  database->take_snapshot({});
  std::map<std::string, CatalogTable> tables;
  for (const CatalogTable& table : read_catalog(*database, "public"))
    tables[table.name.name] = table;
  ASSERT_EQ(tables.size(), 3);

  const CatalogTable& order = tables.at("Order");
  EXPECT_FALSE(order.is_view);
  EXPECT_EQ(order.keys.primary, (Texts{"shop", "no"}));
  EXPECT_TRUE(order.keys.foreign.empty());
  EXPECT_EQ(order.keys.unique, (std::vector<Texts>{{"shop", "no"}}));
  std::vector<std::tuple<std::string, ColumnType, bool>> columns;
  columns.reserve(order.columns.size());
  for (const auto& column : order.columns) {
    columns.emplace_back(column.name, column.type, column.is_nullable);
  }
  EXPECT_EQ(columns, (decltype(columns){{"no", ColumnType::integer, false},
                                        {"shop", ColumnType::integer, false},
                                        {"total", ColumnType::decimal, false},
                                        {"due", ColumnType::date, true}}));
  EXPECT_TRUE(order.columns.at(2).declared_type.ends_with("(10,2)"));

  std::map<std::string, std::pair<Texts, Texts>> references;
  for (const ForeignKey& key : tables.at("line").keys.foreign) {
    references[key.table.schema + "." + key.table.name] = {key.columns, key.referenced};
  }
  EXPECT_EQ(references, (decltype(references){{"public.Order", {{"b", "a"}, {"shop", "no"}}},
                                              {"public.line", {{"parent"}, {"id"}}}}));

  const CatalogTable& view = tables.at("recent");
  EXPECT_TRUE(view.is_view);
  EXPECT_TRUE(view.keys.primary.empty());
}

}  // namespace
}  // namespace reknit::tables
