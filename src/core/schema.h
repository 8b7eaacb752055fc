#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reknit {

// Each id is a place in a list of the schema that it came from. The ledger's schema only ever
// grows, so the ids in what it stores stay true when the manifest changes.
enum class VertexTypeId : std::uint16_t {};
enum class EdgeTypeId : std::uint16_t {};
enum class PropertyId : std::uint16_t {};

template <typename Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

enum class PropertyType : std::uint8_t {
  untyped,
  integer,           // INT
  unsigned_integer,  // UINT
  real,              // FLOAT, DOUBLE
  boolean,           // BOOL
  text,              // STRING
  datetime,          // DATETIME
  uuid,              // UUID, stored as text
  list,              // LIST
};

// The reserved property that holds the digest of an exclusive owner.
inline constexpr std::string_view sync_hash_name = "sync_hash";

struct ValueRules;

struct Property {
  std::string name;  // As the target stores it.
  PropertyType type = PropertyType::untyped;
  PropertyType item_type = PropertyType::untyped;
  bool dropped = false;       // The manifest no longer has it, though the graph still may.
  bool is_sensitive = false;  // Messages do not show its values.
  std::string alias;          // Its name in the manifest, if that is another.
  std::shared_ptr<const ValueRules> rules;  // For the cast alone: the ledger does not keep them.

  const std::string& manifest_name() const { return alias.empty() ? name : alias; }
  bool operator==(const Property&) const = default;
};

// An index that the manifest asks for, beyond that on the key. None is unique: rows arrive one by
// one, so two that swap a value would clash on the way.
struct Index {
  std::vector<std::string> properties;  // By their stored names.
};

enum class TypeStatus : std::uint8_t {
  current,
  dropped,   // The manifest no longer has it, though the graph still may.
  replaced,  // A later type has its name and another identity.
};

// What vertex types and edge types have in common.
struct ElementType {
  std::string name;  // A vertex's label, or an edge's relation, as the target stores it.
  std::vector<Property> properties;
  // A vertex's identity; or what, beside its ends, tells one edge from another.
  std::vector<PropertyId> key;
  TypeStatus status = TypeStatus::current;
  std::string alias;  // Its name in the manifest, if that is another.
  std::vector<Index> indexes;
  std::string key_recipe;  // Differs whenever the same values would make another key.

  const std::string& manifest_name() const { return alias.empty() ? name : alias; }
  const Property& property(PropertyId id) const { return properties[index_of(id)]; }
  std::optional<PropertyId> find_property(std::string_view property_name) const;
  // By its name in the manifest, which must still have it.
  std::optional<PropertyId> find_declared(std::string_view property_name) const;
  bool is_key(PropertyId id) const;
};

enum class UpdateStrategy : std::uint8_t { merge, unique, version };

// The last key field of a type that keeps versions.
inline constexpr std::string_view version_id_name = "version_id";

// A way to find vertices by values that need not be unique.
struct Lookup {
  std::vector<PropertyId> fields;
  bool carries_values = false;  // Edges take properties from what it finds.
  // It answers only with the vertex whose key is least as text, given twice if there are others.
  bool is_brief = false;

  bool operator==(const Lookup&) const = default;
};

struct VertexType : ElementType {
  bool keeps_orphans = false;
  UpdateStrategy update_strategy = UpdateStrategy::merge;
  std::vector<PropertyId> version_key;
  std::vector<Lookup> lookups;

  bool keeps_versions() const { return update_strategy == UpdateStrategy::version; }
  // The key's fields that records give: all but a version's id.
  std::span<const PropertyId> given_key() const {
    return std::span(key).first(key.size() - (keeps_versions() ? 1 : 0));
  }
  // Its place among `lookups`.
  std::optional<std::size_t> find_lookup(const Lookup& lookup) const;
  // Set if the manifest declares `sync_hash` on this type.
  std::optional<PropertyId> sync_hash() const;
};

struct EdgeType : ElementType {
  VertexTypeId source{};
  VertexTypeId target{};
  std::optional<PropertyId> id;  // If set, it is the whole of `key`.
  std::optional<PropertyId> revision;
  bool replaces_on_conflict = false;
  // Records may name further relations between these ends. Each becomes a type like this one.
  bool is_open = false;

  EdgeType with_relation(std::string_view relation) const;
};

struct Schema {
  std::vector<VertexType> vertices;
  std::vector<EdgeType> edges;

  const VertexType& operator[](VertexTypeId id) const { return vertices[index_of(id)]; }
  const EdgeType& operator[](EdgeTypeId id) const { return edges[index_of(id)]; }

  // These pass over replaced types.
  std::optional<VertexTypeId> find_vertex(std::string_view name) const;
  std::optional<EdgeTypeId> find_edge(std::string_view source, std::string_view relation,
                                      std::string_view target) const;

  // The same by the manifest's names, among the types that it still has.
  std::optional<VertexTypeId> find_declared(std::string_view name) const;
  std::optional<EdgeTypeId> find_declared(VertexTypeId source, std::string_view relation,
                                          VertexTypeId target) const;

  // As in "Order-[HAS]->Item".
  std::string describe(const EdgeType& edge) const;
};

// Calls visit(id) for each vertex type and then each edge type, but for those that are replaced.
template <typename Visit>
void for_each_type(const Schema& schema, const Visit& visit) {
  for (std::size_t index = 0; index < schema.vertices.size(); ++index) {
    if (schema.vertices[index].status != TypeStatus::replaced)
      visit(static_cast<VertexTypeId>(index));
  }
  for (std::size_t index = 0; index < schema.edges.size(); ++index) {
    if (schema.edges[index].status != TypeStatus::replaced) visit(static_cast<EdgeTypeId>(index));
  }
}

// The manifest's spelling, as in "INT".
std::string_view type_name(PropertyType type);

}  // namespace reknit
