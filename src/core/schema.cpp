#include "core/schema.h"

#include <algorithm>
#include <array>

#include "core/lists.h"

namespace reknit {

std::optional<PropertyId> ElementType::find_property(std::string_view property_name) const {
  for (std::size_t index = 0; index < properties.size(); ++index) {
    if (properties[index].name == property_name) return static_cast<PropertyId>(index);
  }
  return std::nullopt;
}

std::optional<PropertyId> ElementType::find_declared(std::string_view property_name) const {
  for (std::size_t index = 0; index < properties.size(); ++index) {
    if (!properties[index].dropped && properties[index].manifest_name() == property_name) {
      return static_cast<PropertyId>(index);
    }
  }
  return std::nullopt;
}

bool ElementType::is_key(PropertyId id) const {
  return is_among(id, key);
}

std::optional<PropertyId> VertexType::sync_hash() const {
  const auto id = find_property(sync_hash_name);
  return id && !property(*id).dropped ? id : std::nullopt;
}

std::optional<std::size_t> VertexType::find_lookup(const Lookup& lookup) const {
  const auto found = std::find(lookups.begin(), lookups.end(), lookup);
  return found != lookups.end() ? std::optional(found - lookups.begin()) : std::nullopt;
}

EdgeType EdgeType::with_relation(std::string_view relation) const {
  EdgeType type = *this;
  type.name = relation;
  type.alias.clear();
  type.is_open = false;
  return type;
}

std::optional<VertexTypeId> Schema::find_vertex(std::string_view name) const {
  for (std::size_t index = 0; index < vertices.size(); ++index) {
    const VertexType& type = vertices[index];
    if (type.name == name && type.status != TypeStatus::replaced) {
      return static_cast<VertexTypeId>(index);
    }
  }
  return std::nullopt;
}

std::optional<EdgeTypeId> Schema::find_edge(std::string_view source, std::string_view relation,
                                            std::string_view target) const {
  for (std::size_t index = 0; index < edges.size(); ++index) {
    const EdgeType& type = edges[index];
    if (type.name == relation && (*this)[type.source].name == source &&
        (*this)[type.target].name == target && type.status != TypeStatus::replaced) {
      return static_cast<EdgeTypeId>(index);
    }
  }
  return std::nullopt;
}

std::optional<VertexTypeId> Schema::find_declared(std::string_view name) const {
  for (std::size_t index = 0; index < vertices.size(); ++index) {
    const VertexType& type = vertices[index];
    if (type.manifest_name() == name && type.status == TypeStatus::current) {
      return static_cast<VertexTypeId>(index);
    }
  }
  return std::nullopt;
}

std::optional<EdgeTypeId> Schema::find_declared(VertexTypeId source, std::string_view relation,
                                                VertexTypeId target) const {
  for (std::size_t index = 0; index < edges.size(); ++index) {
    const EdgeType& type = edges[index];
    if (type.source == source && type.target == target && type.manifest_name() == relation &&
        type.status == TypeStatus::current) {
      return static_cast<EdgeTypeId>(index);
    }
  }
  return std::nullopt;
}

std::string Schema::describe(const EdgeType& edge) const {
  return (*this)[edge.source].name + "-[" + edge.name + "]->" + (*this)[edge.target].name;
}

std::string_view type_name(PropertyType type) {
  constexpr std::array<std::string_view, 9> names = {"untyped", "INT",      "UINT", "FLOAT", "BOOL",
                                                     "STRING",  "DATETIME", "UUID", "LIST"};
  return names.at(index_of(type));
}

}  // namespace reknit
