#include "core/lookup.h"

#include <cmath>

#include "core/properties.h"

namespace reknit {
namespace {

// No value is a list that starts with an empty time.
const std::string& borrowed_mark() {
  static const std::string mark = [] {
    std::string bytes;
    begin_list(bytes);
    put_time(bytes, {});
    return bytes;
  }();
  return mark;
}

// As in a key with no declared type, 7.0 is 7.
void put_sought(std::string& out, std::string_view packed, const Property& property) {
  if (property.type == PropertyType::untyped && kind_of(packed) == ValueKind::real) {
    Value value;
    ByteReader in(packed);
    read_value(in, value);
    if (std::abs(value.real) < 0x1p63 && value.real == std::trunc(value.real))
      return put_integer(out, static_cast<std::int64_t>(value.real));
  }
  out.append(packed);
}

}  // namespace

void put_lookup(std::string& out, const Schema& schema, VertexTypeId type, std::size_t lookup,
                std::string_view values) {
  begin_element(out, type);
  begin_list(out);
  put_integer(out, static_cast<std::int64_t>(lookup));
  ByteReader in(values);
  for (const PropertyId field : schema[type].lookups[lookup].fields)
    put_sought(out, take_value(in), schema[type].property(field));
  end_list(out);
  for (std::size_t field = 1; field < schema[type].key.size(); ++field) put_null(out);
}

LookupParts parts_of_lookup(const Schema& schema, std::string_view element) {
  ByteReader key(key_of(element));
  const std::string_view list = take_value(key);
  ByteReader items(list.substr(1, list.size() - 2));
  Value place;
  read_value(items, place);
  return {schema[VertexTypeId{type_of(element)}].lookups.at(place.integer), items.rest()};
}

std::string_view value_of(const VertexType& type, std::string_view key, std::string_view properties,
                          PropertyId id) {
  ByteReader in(key);
  for (const PropertyId field : type.key) {
    const std::string_view value = take_value(in);
    if (field == id) return value;
  }
  PropertyReader property(properties);
  while (property.valid() && property.id() != id) property.next();
  return property.value();
}

void put_borrowed(std::string& out, std::string_view lookup, PropertyId property) {
  out.append(borrowed_mark());
  put_text(out, lookup);
  put_integer(out, static_cast<std::int64_t>(index_of(property)));
  end_list(out);
}

std::optional<Borrowed> as_borrowed(std::string_view packed_value) {
  if (!packed_value.starts_with(borrowed_mark())) return std::nullopt;
  Value list;
  ByteReader in(packed_value);
  read_value(in, list);
  return Borrowed{list.items.at(1).text, static_cast<PropertyId>(list.items.at(2).integer)};
}

}  // namespace reknit
