#include "target/sqlite/reader.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "core/text.h"

namespace reknit::sqlite {
namespace {

Value from_json(simdjson::dom::element json) {
  using Type = simdjson::dom::element_type;
  Value value;
  switch (json.type()) {
    case Type::NULL_VALUE:
      return value;
    case Type::BOOL:
      return {.kind = ValueKind::boolean, .integer = bool(json) ? 1 : 0};
    case Type::INT64:
      return {.kind = ValueKind::integer, .integer = std::int64_t(json)};
    case Type::UINT64:
    case Type::DOUBLE:
      return {.kind = ValueKind::real, .real = double(json)};
    case Type::STRING:
      return {.kind = ValueKind::text, .text = std::string(std::string_view(json))};
    case Type::ARRAY:
      value.kind = ValueKind::list;
      for (const simdjson::dom::element item : simdjson::dom::array(json)) {
        value.items.push_back(from_json(item));
      }
      return value;
    default:
      return {.kind = ValueKind::text, .text = simdjson::minify(json)};
  }
}

// SQLite has no booleans, times or lists, so the declared type tells them from numbers and text.
void restore_kind(Value& value, PropertyType type, simdjson::dom::parser& parser) {
  simdjson::dom::element json;
  if (type == PropertyType::boolean && value.kind == ValueKind::integer &&
      (value.integer == 0 || value.integer == 1)) {
    value.kind = ValueKind::boolean;
  } else if (type == PropertyType::datetime && value.kind == ValueKind::text) {
    value.kind = ValueKind::time;
  } else if (type == PropertyType::list && value.kind == ValueKind::text &&
             parser.parse(value.text).get(json) == simdjson::SUCCESS) {
    value = from_json(json);
  }
}

}  // namespace

void scan_table(Database& database, Layout& layout, const Table& table,
                const ElementVisitor& visit) {
  std::vector<Column> columns = table.key;
  for (const StoredColumn& stored : layout.columns(table)) {
    const auto is_stored = [&](const Column& key) {
      return to_lower_ascii(key.name) == to_lower_ascii(stored.name);
    };
    if (std::any_of(table.key.begin(), table.key.end(), is_stored)) continue;
    const auto id = table.type.find_property(stored.name);
    columns.push_back({stored.name, id ? table.type.property(*id).type : PropertyType::untyped});
  }
  std::string list;
  for (const Column& column : columns) list += (list.empty() ? "" : ", ") + sql_name(column.name);

  std::optional<Statement> marks;
  if (database.has_table("_reknit_json") &&
      Statement(database, "SELECT 1 FROM _reknit_json WHERE type = ?").bind(1, table.label).run()) {
    marks.emplace(database, "SELECT 1 FROM _reknit_json WHERE (type, key, property) = (?, ?, ?)");
  }
  const std::size_t required =
      table.is_edge() ? table.source_columns + table.target_columns : table.key.size();

  simdjson::dom::parser parser;
  Statement rows(database, fmt::format("SELECT {} FROM {}", list, sql_name(table.name)));
  for (StoredElement element; rows.step(); element.key.clear(), element.properties.clear()) {
    bool has_key = true;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const Column& column = columns[index];
      Value value;
      rows.read(static_cast<int>(index), value);
      PropertyType type = column.type;
      if (marks && type == PropertyType::untyped && index >= table.key.size() &&
          marks->bind(1, table.label).bind_blob(2, element.key).bind(3, column.name).run()) {
        type = value.kind == ValueKind::text ? PropertyType::list : PropertyType::boolean;
      }
      restore_kind(value, type, parser);
      if (index < table.key.size()) {
        has_key = has_key && (index >= required || value.kind != ValueKind::null);
        put_value(element.key, value);
      } else if (value.kind != ValueKind::null) {
        element.properties.emplace_back(column.name, std::move(value));
      }
    }
    if (has_key) visit(element);
  }
}

}  // namespace reknit::sqlite
