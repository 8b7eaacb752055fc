#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/expression.h"
#include "core/schema.h"

// How records become vertices and edges: a manifest's resources, checked and with every default,
// alias and inference resolved. Types go by their names in the manifest, so a mapping fits any
// schema that has them.
namespace reknit {

enum class OnMissingEndpoint : std::uint8_t { create, defer, reject };

// What a lookup gives when it finds several vertices.
enum class OnAmbiguous : std::uint8_t { all, first, skip, error };

using FieldNames = std::vector<std::string>;

struct VertexStep {
  std::string type;
  NamePairs from;  // A property, and the field for it.
  std::optional<std::vector<std::string>> keep_fields;
  bool mapped_only = false;
  bool lookup_only = false;
  std::string role;
  // This step gives the record's own vertex: the one that `sync.owns` names, or the one whose
  // identity is exactly the fields of `sync.key`. At most one step of a resource does.
  bool is_own = false;
  bool identity_optional = false;
  bool is_foreign_key = false;  // As in SQL, a null in any part of it refers to nothing.
  // A router is a step for each of its types, which runs if this field has one of these values.
  std::string type_field;
  std::vector<std::string> type_values;
  FieldNames find;  // The secondary identity that finds the vertices to update, if any.
  std::vector<FieldNames> found_by;  // Those by which edge steps look for its vertex.
  bool needs_key = true;             // False if nothing does so by its key.
  // Those of its type.
  OnAmbiguous on_ambiguous = OnAmbiguous::all;
  KeyRule key_rule;
  Filter filter;

  bool writes_vertex() const { return !lookup_only && find.empty(); }
  // The field that feeds a property, if any does.
  std::optional<std::string> field_for(const std::string& property) const;
};

struct EdgeEnd {
  std::string type;
  std::vector<std::string> match;    // Keys or roles that a location must all contain.
  std::vector<std::string> exclude;  // Keys or roles that it must not contain.
  std::string role;                  // If set: only the vertex with this role at the step's level.
  FieldNames found_by;               // A secondary identity. With none, it is found by its key.
  OnAmbiguous on_ambiguous = OnAmbiguous::all;
};

// How a record names an edge's relation.
struct RelationRule {
  std::string field;  // With none, the key under which an end lies.
  NamePairs map;
  bool map_only = false;
  std::string fallback;  // For a record that names none. With none, that record has no edge.
};

// Properties that an edge takes from some vertex of its record.
struct VertexWeight {
  std::string type;
  NamePairs properties;  // The vertex's, and the edge's for it.
  Filter filter;
  bool is_stored = false;  // The values are those in the graph, and not those in the record.
};

// A written step that can give several edge types is a run of steps here, one for each type.
enum class EdgePart : std::uint8_t {
  first,    // It finds the pairs for all of its run.
  choice,   // Another relation that a record may name.
  inverse,  // It mirrors each edge of the step before it.
};

struct EdgeStep {
  EdgeEnd source;
  EdgeEnd target;
  std::string relation;
  bool pairs_all = false;
  // The step's choice, or else its type's. Unset, a `lookup_only` end defers and others create.
  std::optional<OnMissingEndpoint> on_missing_endpoint;
  std::string owner_field;  // The identity property that holds the owner's key, if any.
  EdgePart part = EdgePart::first;
  std::optional<RelationRule> relation_rule;
  bool is_open = false;  // It stands for each relation that no other step of its run has.
  std::vector<VertexWeight> weights;
  // It is inferred only in records in which no written step has joined its two types.
  bool is_fallback = false;
  NamePairs from;  // A property, and the one field that gives it.
};

// The steps that run on one object of a record: descends, transforms, vertices and then edges.
struct Level {
  std::string key;  // The field of the parent that leads here.
  bool any_key = false;
  std::vector<Level> children;  // No two have the same key.
  std::vector<Transform> transforms;
  std::vector<VertexStep> vertices;
  std::vector<EdgeStep> edges;  // The root's end with those that are inferred.
};

enum class Ownership : std::uint8_t {
  element,     // No `sync` block: each vertex and each edge is its own owner.
  exclusive,   // sync: {owns: Type}
  by_key,      // sync: {key: [fields]}
  by_content,  // sync: {key: all}
};

struct Resource {
  std::string name;
  Level root;
  Ownership ownership = Ownership::element;
  std::string owns;
  std::vector<std::string> key_fields;
  std::string order_by;
  std::string encoding;  // For files that no connector describes.
  bool drops_trivial_fields = false;
  std::vector<std::pair<std::string, PropertyType>> field_types;
  bool fails_fast = false;
  bool tolerates_transform_errors = true;
  // Changes with anything that changes what this resource makes of a record, and nothing else.
  std::uint64_t fingerprint = 0;
};

// Calls visit(level) on this level and on each below it, parents first.
template <typename LevelType, typename Visit>
void for_each_level(LevelType& level, const Visit& visit) {
  visit(level);
  for (auto& child : level.children) for_each_level(child, visit);
}

}  // namespace reknit
