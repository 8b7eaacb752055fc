#include "infer/database_types.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "core/lists.h"
#include "core/values/convert.h"
#include "source/table/row_decoder.h"

namespace reknit::infer {
namespace {

constexpr int tried_rows = 100'000;
constexpr int digits_of_an_int = 18;

PropertyType decimal_type(const std::string& declared, bool is_key) {
  static const RE2 whole(R"(\(\s*(\d+)\s*(?:,\s*0\s*)?\))");
  int digits = 0;
  if (RE2::PartialMatch(declared, whole, &digits)) {
    return digits <= digits_of_an_int ? PropertyType::integer : PropertyType::text;
  }
  // As floats, two long keys could become one.
  return is_key ? PropertyType::text : PropertyType::real;
}

PropertyType scalar_type(const tables::CatalogColumn& column, bool is_key) {
  using enum tables::ColumnType;
  switch (column.type) {
    case boolean:
      return PropertyType::boolean;
    case integer:
      return PropertyType::integer;
    case real:
      return PropertyType::real;
    case decimal:
      return decimal_type(column.declared_type, is_key);
    case date:
    case datetime:
    case instant:
      return PropertyType::datetime;
    case uuid:
      return PropertyType::uuid;
    default:
      // SQLite lets a column have no type.
      return column.declared_type.empty() && !is_key ? PropertyType::untyped : PropertyType::text;
  }
}

// A declared type is not the whole truth: SQLite takes any value in any column, PostgreSQL has
// endless dates and nested arrays, and MySQL's unsigned integers outgrow an INT.
class TypeTrial final : public RecordSink {
 public:
  TypeTrial(std::vector<Column>& columns, const Places& tried) : columns_(columns), tried_(tried) {}

  void accept(const Record& record) override {
    const Node* value = record.root->first_child();
    for (const std::size_t place : tried_) {
      Column& column = columns_[place];
      if (!converts(*value, {.type = column.type, .item_type = column.item_type}) &&
          converts(*value, {.type = PropertyType::text})) {
        column.remark = fmt::format("Not all of its values are {}.", type_name(column.type));
        column.type = PropertyType::text;
      }
      value = value->next();
    }
  }
  void reject(std::uint64_t /*line*/, const Rejection& /*rejection*/) override {}

 private:
  bool converts(const Node& value, const Property& property) {
    return convert_value(value, property, 0, packed_.erase()).result != Conversion::Result::invalid;
  }

  std::vector<Column>& columns_;
  const Places& tried_;
  std::string packed_;
};

void try_types(tables::Database& database, const tables::CatalogTable& table,
               std::vector<Column>& columns) {
  tables::Sql select(database.dialect());
  Places tried;
  std::vector<tables::Column> read;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const PropertyType type = columns[at].type;
    if (type == PropertyType::text || type == PropertyType::untyped) continue;
    (select << (tried.empty() ? "SELECT " : ", ")).name(columns[at].name);
    tried.push_back(at);
    read.push_back(static_cast<const tables::Column&>(table.columns[at]));
  }
  if (tried.empty()) return;
  (select << " FROM ").table(table.name) << fmt::format(" LIMIT {}", tried_rows);

  tables::RowDecoder decoder(read);
  TypeTrial trial(columns, tried);
  std::vector<tables::Cell> cells;
  database.start(select);
  while (const std::unique_ptr<tables::Rows> rows = database.fetch()) {
    while (rows->next(cells)) decoder.decode(cells, rows->is_known_utf8, 0, trial);
  }
}

}  // namespace

std::vector<Column> typed_columns(tables::Database& database, const tables::CatalogTable& table,
                                  const Places& key) {
  std::vector<Column> columns;
  for (const tables::CatalogColumn& declared : table.columns) {
    const bool is_key = is_among(columns.size(), key);
    Column& column = columns.emplace_back(Column{.name = declared.name,
                                                 .type = scalar_type(declared, is_key),
                                                 .is_nullable = declared.is_nullable});
    if (!declared.is_array) continue;
    column.item_type = column.type;
    column.type = is_key ? PropertyType::text : PropertyType::list;
  }
  try_types(database, table, columns);
  return columns;
}

}  // namespace reknit::infer
