#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/element.h"
#include "core/value.h"

// A lookup stands for whichever vertices have some values. It is written as a vertex of their type
// whose first key field is a list: the lookup's place in VertexType::lookups, then the values. No
// real key is a list, so a lookup can be an edge's end wherever a vertex can.
namespace reknit {

inline bool is_lookup(std::string_view element) {
  return is_vertex(element) && kind_of(key_of(element)) == ValueKind::list;
}

// `values` has a packed value for each of the lookup's fields.
void put_lookup(std::string& out, const Schema& schema, VertexTypeId type, std::size_t lookup,
                std::string_view values);

struct LookupParts {
  const Lookup& lookup;
  std::string_view values;
};

LookupParts parts_of_lookup(const Schema& schema, std::string_view element);

// A packed value of a vertex, from its key or its properties. Empty if it has none.
std::string_view value_of(const VertexType& type, std::string_view key, std::string_view properties,
                          PropertyId id);

// In place of an edge's value: whatever this property is on the vertex that a lookup finds.
void put_borrowed(std::string& out, std::string_view lookup, PropertyId property);

struct Borrowed {
  std::string lookup;
  PropertyId property{};
};

std::optional<Borrowed> as_borrowed(std::string_view packed_value);

}  // namespace reknit
