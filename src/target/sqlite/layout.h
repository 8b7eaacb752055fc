#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/schema.h"
#include "target/sqlite/database.h"

namespace reknit::sqlite {

struct Column {
  std::string name;
  PropertyType type = PropertyType::untyped;
};

// The table of a vertex type or an edge type.
struct Table {
  std::string name;
  std::string label;  // As in "Order" or "Order-[HAS]->Item".
  ElementType type;
  std::vector<Column> key;  // In the order of a row's key.
  std::size_t source_columns = 0;
  std::size_t target_columns = 0;

  bool is_edge() const { return source_columns > 0; }
  // An edge's identity properties may be null, which a primary key may not.
  bool has_primary_key() const { return !is_edge() || type.key.empty(); }
  // A dropped property has no column if a current one differs from it only in case.
  bool has_column_for(PropertyId property) const;
  // As in `"a" IS ?1 AND "b" IS ?2`, for some of the key's columns.
  std::string key_condition(std::size_t first, std::size_t count) const;
  std::string key_condition() const { return key_condition(0, key.size()); }
};

struct StoredColumn {
  std::string name;
  std::string declared_type;
};

// Which table holds which type. A table keeps its name once it has one, so that queries last;
// `_reknit_tables` records them.
class Layout {
 public:
  Layout(Database& database, const Schema& schema) : database_(database), schema_(schema) {}

  Table table(VertexTypeId type);
  Table table(EdgeTypeId type);

  // Whether the table is there, and has this type's key.
  bool exists(const Table& table);
  std::vector<StoredColumn> columns(const Table& table);

  // These run in a transaction.
  void create_bookkeeping();
  void create(const Table& table, bool with_dropped_properties);
  void create_indexes(const Table& table);
  // Drops Reknit's indexes if the table is about to grow to at least twice its size.
  void make_way_for(const Table& table, std::size_t new_rows);
  // Drops the table of a dropped type, and the columns of dropped properties, if they are empty.
  void tidy(const Table& table);

 private:
  void name(Table& table, const std::vector<std::string>& choices);
  std::optional<std::string> recorded(const Table& table, std::string_view field);
  void drop_indexes_but(const Table& table, const std::map<std::string, std::string>& kept);
  void drop_indexes(const Table& table);
  void set_aside(const Table& table);
  void retype(const Table& table, const Property& property, std::string_view old_type);
  bool has_rows(const Table& table, const std::string& condition = "1");

  Database& database_;
  const Schema& schema_;
};

void check_names(const Schema& schema);

}  // namespace reknit::sqlite
