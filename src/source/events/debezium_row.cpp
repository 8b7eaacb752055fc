#include "source/events/debezium_row.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/lists.h"
#include "core/packed_nodes.h"
#include "core/values/arena.h"
#include "core/values/encodings.h"
#include "core/values/moment.h"
#include "source/table/row_decoder.h"
#include "source/text/record_parser.h"

namespace reknit::events {
namespace {

constexpr std::string_view placeholder = "__debezium_unavailable_value";

bool is_placeholder_text(const Node& value) {
  constexpr std::array<std::string_view, 3> spellings = {
      placeholder, "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==",
      R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})"};
  return is_among(value.text, spellings);
}

// What stands for an unchanged large value follows the column's type.
bool is_placeholder(const Node& value) {
  if (value.kind != NodeKind::list) return is_placeholder_text(value);
  const Node* items = value.first_child();
  if (value.size == 2)
    return is_placeholder_text(*items) || items->text == "b68a35a7-17ad-35b3-af2a-ae46edb4545a";
  return std::equal(placeholder.begin(), placeholder.end(), items, value.next(),
                    [](char code, const Node& item) {
                      return item.kind == NodeKind::integer && item.integer == code;
                    });
}

// As in "Date" for io.debezium.time.Date.
std::string_view logical_type(const Node* schema) {
  const std::string_view name = text_in(schema, "name");
  return name.substr(name.rfind('.') + 1);
}

Encoding encoding_of(const Node* schema) {
  using enum Encoding::Kind;
  const std::string_view type = logical_type(schema);
  if (type == "Decimal") {
    const Node scale = decimal_node(text_in(object_in(schema, "parameters"), "scale"));
    return is_decimal_scale(scale) ? Encoding{decimal, static_cast<int>(scale.integer)}
                                   : Encoding();
  }
  return {type == "Date"                       ? days
          : type == "Timestamp"                ? milliseconds
          : type == "MicroTimestamp"           ? microseconds
          : type == "NanoTimestamp"            ? nanoseconds
          : text_in(schema, "type") == "bytes" ? bytes
                                               : none};
}

// A decimal with no declared scale brings its own, so it is known without a schema too.
std::optional<Encoding> own_scale_of(const Node& value) {
  const Node* scale = value.has_fields() && value.size == 3 ? child_named(value, "scale") : nullptr;
  if (scale == nullptr || !is_decimal_scale(*scale) || text_in(&value, "value").empty())
    return std::nullopt;
  return Encoding{Encoding::Kind::decimal, static_cast<int>(scale->integer)};
}

std::string time_of_day(std::int64_t count, std::int64_t per_second) {
  const std::int64_t seconds = std::abs(count / per_second);
  std::string text = fmt::format("{}{:02}:{:02}:{:02}.{:09}", count < 0 ? "-" : "", seconds / 3600,
                                 seconds / 60 % 60, seconds % 60,
                                 std::abs(count % per_second) * (1'000'000'000 / per_second));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

std::string_view text_in(const Node* object, std::string_view name) {
  const Node* field = object != nullptr ? child_named(*object, name) : nullptr;
  return field != nullptr && field->kind == NodeKind::text ? field->text : "";
}

std::uint64_t count_in(const Node* object, std::string_view name) {
  const Node* field = object != nullptr ? child_named(*object, name) : nullptr;
  if (field == nullptr) return 0;
  const Node number = field->kind == NodeKind::text ? decimal_node(field->text) : *field;
  return number.kind == NodeKind::integer && number.integer > 0 ? number.integer : 0;
}

const Node* object_in(const Node* object, std::string_view name) {
  const Node* field = object != nullptr ? child_named(*object, name) : nullptr;
  return field != nullptr && field->has_fields() ? field : nullptr;
}

const Node* schema_of_field(const Node* struct_schema, std::string_view name) {
  const Node* list = struct_schema != nullptr ? child_named(*struct_schema, "fields") : nullptr;
  if (list == nullptr) return nullptr;
  for (const Node& field : Children(*list)) {
    if (text_in(&field, "field") == name) return &field;
  }
  return nullptr;
}

PropertyType property_type_of(const Node& field_schema) {
  const std::string_view type = text_in(&field_schema, "type");
  const std::string_view logical = logical_type(&field_schema);
  if (logical == "Date" || logical.ends_with("Timestamp")) return PropertyType::datetime;
  if (logical == "Uuid") return PropertyType::uuid;
  if (!logical.empty()) return PropertyType::untyped;
  return type.starts_with("int")                         ? PropertyType::integer
         : type == "string"                              ? PropertyType::text
         : type == "boolean"                             ? PropertyType::boolean
         : type == "double" || type.starts_with("float") ? PropertyType::real
                                                         : PropertyType::untyped;
}

void DebeziumRows::put_row(std::string& out, const Node& row, const Node* schema,
                           bool is_from_postgres) {
  is_from_postgres_ = is_from_postgres;
  const Node* list = schema != nullptr ? child_named(*schema, "fields") : nullptr;
  const Node* expected = list != nullptr ? list->first_child() : nullptr;
  for (const Node& column : Children(row)) {
    // The schema lists the columns in the row's order, unless someone has changed that.
    const bool is_expected = expected != nullptr && expected != list->next() &&
                             text_in(expected, "field") == column.name;
    const Node* own = is_expected ? expected : schema_of_field(schema, column.name);
    if (is_expected) expected = expected->next();
    if (is_placeholder(column)) {
      put_field(out, column.name, Node{.form = NodeForm::unchanged});
    } else {
      put_column(out, column.name, column, own);
    }
  }
}

void DebeziumRows::put_column(std::string& out, std::string_view name, const Node& value,
                              const Node* schema) {
  if (value.kind == NodeKind::list) {
    std::string items;
    for (const Node& item : Children(value))
      put_column(items, {}, item, object_in(schema, "items"));
    std::vector<Node> nodes;
    unpack_row(items, nodes);
    nodes.front().kind = NodeKind::list;
    return put_field(out, name, nodes.front());
  }
  if (const std::optional<Encoding> own = own_scale_of(value)) {
    const Node bytes{
        .kind = NodeKind::text, .form = NodeForm::encoded, .text = text_in(&value, "value")};
    if (const auto number = decoded(bytes, *own, text_)) return put_field(out, name, *number);
  }
  if (value.has_fields()) return put_field(out, name, value);
  if (value.kind == NodeKind::text && logical_type(schema) == "Json")
    return put_json(out, name, value);
  put_field(out, name, scalar(value, schema));
}

void DebeziumRows::put_json(std::string& out, std::string_view name, const Node& value) {
  text_.assign(value.text).append(RecordParser::padding_bytes, ' ');
  std::string problem;
  const Node* json = json_->read({text_.data(), value.text.size()}, problem);
  if (json == nullptr) return put_field(out, name, value);
  std::vector<Node> nodes(json, json->next());
  if (is_from_postgres_) tables::keep_spelling(nodes.front(), value.text);
  put_field(out, name, nodes.front());
}

Node DebeziumRows::scalar(const Node& value, const Node* schema) {
  Node encoded = value;
  if (value.kind == NodeKind::text) encoded.form = NodeForm::encoded;
  if (schema == nullptr) return encoded;
  if (const std::optional<Node> plain = decoded(encoded, encoding_of(schema), text_)) return *plain;

  const std::string_view type = logical_type(schema);
  if (value.kind == NodeKind::integer && type.ends_with("Time")) {
    text_ = time_of_day(value.integer, type == "NanoTime"    ? 1'000'000'000
                                       : type == "MicroTime" ? 1'000'000
                                                             : 1'000);
    return {.kind = NodeKind::text, .text = text_};
  }
  if (type == "ZonedTimestamp" || type == "IsoTimestamp" || type == "IsoDate") {
    std::string_view iso = value.text;
    // Debezium gives a zone to these two, which their columns do not have.
    if (type.starts_with("Iso") && iso.ends_with('Z')) iso.remove_suffix(1);
    Moment moment;
    if (read_moment(iso, moment).empty() && spell_moment(moment, text_).empty())
      return {.kind = NodeKind::text, .form = NodeForm::time, .text = text_};
  }
  return value;
}

}  // namespace reknit::events
