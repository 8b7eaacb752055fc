#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cast/field.h"
#include "core/functions/functions.h"
#include "core/mapping.h"
#include "core/record.h"
#include "core/schema.h"

// A resource's steps, bound to the ids of one schema.
namespace reknit {

// What a vertex step says of its vertex.
enum class Stance : std::uint8_t {
  declares,
  declares_if_valued,  // Declares it if the record gives it a property, and else mentions it.
  mentions,            // Creates it with its key alone, unless its edges wait for it.
  looks_up,
  attaches,  // Gives its properties to the vertices that `find` finds.
};

struct Feed {
  PropertyId property{};
  Field field;
  bool is_mapped = false;   // Named by `from`.
  bool identifies = false;  // It is in the key, or the key is made from it.
};

struct BranchProgram {
  std::string id;
  // In order of name. The one with no property holds the id.
  std::vector<std::pair<std::string, std::optional<PropertyId>>> fields;
  std::vector<PropertyId> required;
};

struct TransformProgram {
  Transform step;
  const Function* function = nullptr;
  std::vector<std::vector<Field>> inputs;  // For each group.
  Field when_field;
  std::string failure;  // What to say when its function fails.
};

struct VertexProgram {
  VertexTypeId type{};
  std::vector<Feed> feeds;  // In order of property.
  std::string role;
  Stance stance = Stance::declares;
  bool is_own = false;
  bool gives_owner_key = false;
  // With properties and no key, it makes the record invalid instead of being a null reference.
  bool insists_on_key = false;
  bool is_unowned = false;   // A sync may not set its properties.
  bool is_optional = false;  // With no key it is skipped, even if the record has nothing else.
  bool is_foreign_key = false;

  std::uint32_t property_count = 0;
  std::vector<Field> fields;  // For each property, the one to name in messages.
  std::vector<PropertyId> identifying;
  std::vector<PropertyId> required;
  std::vector<Feed> result_feeds;  // The properties that a transform's result may give.
  Filter filter;
  Field type_field;
  std::vector<std::string> type_values;
  KeyRule::Kind key_kind = KeyRule::Kind::fields;
  PropertyId made_key{};
  std::vector<BranchProgram> branches;
  std::optional<std::size_t> find;        // A lookup of its type.
  std::vector<PropertyId> lookup_fields;  // Those of `find`, or of the edges that look for it.
  bool needs_key = true;
  OnAmbiguous on_ambiguous{};

  bool is_routed() const { return !type_values.empty(); }
  bool gives_values() const { return stance != Stance::mentions && stance != Stance::looks_up; }
};

inline const Field& field_of(const VertexProgram& program, PropertyId property) {
  return program.fields[index_of(property)];
}

struct FoundVertex;

struct WeightFeed {
  VertexTypeId type{};
  PropertyId property{};
  Filter filter;
  bool is_stored = false;
  // The vertices that one record offers. Each thread has its own copy.
  mutable std::uint64_t record = 0;
  mutable std::vector<const FoundVertex*> givers;
};

struct EdgeFeed {
  PropertyId property{};
  Field field;
  std::optional<PropertyId> on_source;  // The ends' properties of that name, which override it.
  std::optional<PropertyId> on_target;
  bool holds_owner_key = false;
  std::optional<WeightFeed> weight;
};

struct EndProgram {
  std::optional<std::size_t> lookup;  // Of its type, for a secondary identity.
  OnAmbiguous on_ambiguous{};
};

struct EdgeProgram {
  EdgeTypeId type{};
  VertexTypeId source_type{};
  VertexTypeId target_type{};
  EdgeStep step;
  EndProgram source;
  EndProgram target;
  std::vector<EdgeFeed> key_feeds;  // In the order of the identity.
  std::vector<EdgeFeed> feeds;      // In order of property.
  bool has_inverse = false;         // It is the next program.
  bool mirrors_id = false;          // It is the inverse of an edge with an id.
  // Of the first program of a run.
  std::size_t run_size = 1;
  EdgeFeed relation_feed;
  std::string undeclared_relation;  // What to say of one that the run lacks.
};

struct LevelProgram {
  Field key;
  bool any_key = false;
  std::vector<LevelProgram> children;
  std::vector<TransformProgram> transforms;
  std::vector<VertexProgram> vertices;
  std::vector<EdgeProgram> edges;
  bool repeats_a_vertex = false;  // Two of its steps have the same type and role.
};

struct FieldType {
  std::string field;
  PropertyType type{};
  const Function* function = nullptr;
};

// A top-level field that is read for the record's sake, with the type of a property that it feeds.
struct TypedField {
  Field field;
  Property property;
};

struct Pipeline {
  std::string resource;
  LevelProgram root;
  Ownership ownership = Ownership::element;
  std::optional<VertexTypeId> owner_type;  // Set if the owner's key is that of a vertex.
  std::vector<TypedField> owner_fields;    // Otherwise, for `sync.key`.
  std::optional<TypedField> order_by;
  bool drops_trivial_fields = false;
  std::vector<FieldType> field_types;
  bool fails_fast = false;
  bool tolerates_transform_errors = true;
  std::set<std::string, std::less<>> sensitive_fields;  // A reject keeps none of their values.

  // Differs whenever the same record would have another owner.
  std::string owner_signature(const Schema& schema) const;
  // A patch may leave out the columns that refer to other vertices.
  MappedFields mapped_fields(const Schema& schema, bool is_patch) const;
};

Pipeline compile(const Resource& resource, const std::vector<Resource>& all_resources,
                 const Schema& schema);
// The step, as it writes edges of this type.
EdgeProgram compile(const EdgeStep& step, EdgeTypeId id, const Schema& schema);

}  // namespace reknit
