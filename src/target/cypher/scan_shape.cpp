#include "target/cypher/scan_shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "target/cypher/calendar.h"

namespace reknit::cypher {
namespace {

// Up to here, a double holds every integer.
constexpr std::int64_t exact_integers = std::int64_t{1} << 53;

// A lookup takes 7 and 7.0 for one key, so a scan gives the one that the schema declares.
void restore_number(PropertyType type, Value& value) {
  const bool is_integer = type == PropertyType::integer || type == PropertyType::unsigned_integer;
  if (type == PropertyType::real && value.kind == ValueKind::integer &&
      value.integer >= -exact_integers && value.integer <= exact_integers) {
    value.kind = ValueKind::real;
    value.real = static_cast<double>(value.integer);
  } else if (is_integer && value.kind == ValueKind::real && value.real == std::trunc(value.real) &&
             std::abs(value.real) <= static_cast<double>(exact_integers)) {
    value.kind = ValueKind::integer;
    value.integer = static_cast<std::int64_t>(value.real);
  }
}

void restore_time_text(Value& value) {
  if (value.kind == ValueKind::text && parse_time(value.text)) value.kind = ValueKind::time;
}

}  // namespace

ScanShape::ScanShape(const Dialect& dialect, const Schema& schema, VertexTypeId type)
    : type_(schema[type]),
      has_time_types_(dialect.has_time_types),
      source_label_(dialect.quote(type_.name)) {}

ScanShape::ScanShape(const Dialect& dialect, const Schema& schema, EdgeTypeId type)
    : type_(schema[type]),
      has_time_types_(dialect.has_time_types),
      source_label_(dialect.quote(schema[schema[type].source].name)),
      relation_(dialect.quote(type_.name)),
      target_label_(dialect.quote(schema[schema[type].target].name)) {
  add_end(dialect, "a", schema[schema[type].source]);
  add_end(dialect, "b", schema[schema[type].target]);
}

void ScanShape::add_end(const Dialect& dialect, std::string_view variable, const VertexType& type) {
  for (const PropertyId id : type.key) {
    const Property& property = type.property(id);
    ends_.push_back({fmt::format("{}.{}", variable, dialect.quote(property.name)), &property});
  }
}

std::string ScanShape::end_keys() const {
  std::string list;
  for (const EndKey& end : ends_) list += (list.empty() ? "" : ", ") + end.expression;
  return "[" + list + "]";
}

void ScanShape::restore_time(const Property& property, Value& value) const {
  if (has_time_types_) return;
  if (property.type == PropertyType::datetime) restore_time_text(value);
  if (property.item_type == PropertyType::datetime) {
    for (Value& item : value.items) restore_time_text(item);
  }
}

void ScanShape::put_key_value(const Property& property, Value& value, std::string& key) const {
  restore_time(property, value);
  restore_number(property.type, value);
  put_value(key, value);
}

bool ScanShape::complete(std::span<Value> end_values, StoredElement& element) const {
  if (end_values.size() != ends_.size()) return false;
  element.key.clear();
  for (std::size_t index = 0; index < ends_.size(); ++index) {
    if (end_values[index].kind == ValueKind::null) return false;
    put_key_value(*ends_[index].property, end_values[index], element.key);
  }
  auto& properties = element.properties;
  for (const PropertyId id : type_.key) {
    const Property& property = type_.property(id);
    const auto found = std::find_if(properties.begin(), properties.end(), [&](const auto& entry) {
      return entry.first == property.name;
    });
    if (found != properties.end()) {
      put_key_value(property, found->second, element.key);
      properties.erase(found);
    } else if (is_of_edges()) {
      put_null(element.key);
    } else {
      return false;
    }
  }
  if (has_time_types_) return true;
  for (auto& [name, value] : properties) {
    if (const auto id = type_.find_property(name)) restore_time(type_.property(*id), value);
  }
  return true;
}

}  // namespace reknit::cypher
