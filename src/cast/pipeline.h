#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cast/field.h"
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
};

struct Feed {
  PropertyId property{};
  Field field;
  bool is_mapped = false;  // Named by `from`.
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
  bool is_unowned = false;  // A sync may not set its properties.
};

struct EdgeFeed {
  PropertyId property{};
  Field field;
  std::optional<PropertyId> on_source;  // The ends' properties of that name, which override it.
  std::optional<PropertyId> on_target;
  bool holds_owner_key = false;
};

struct EdgeProgram {
  EdgeTypeId type{};
  VertexTypeId source_type{};
  VertexTypeId target_type{};
  EdgeStep step;
  std::vector<EdgeFeed> key_feeds;  // In the order of the identity.
  std::vector<EdgeFeed> feeds;      // In order of property.
};

struct LevelProgram {
  Field key;
  bool any_key = false;
  std::vector<LevelProgram> children;
  std::vector<VertexProgram> vertices;
  std::vector<EdgeProgram> edges;
};

// A top-level field that is read for the record's sake, with the type of a property that it feeds.
struct TypedField {
  Field field;
  Property property;
};

struct Pipeline {
  LevelProgram root;
  Ownership ownership = Ownership::element;
  std::optional<VertexTypeId> owner_type;  // Set if the owner's key is that of a vertex.
  std::vector<TypedField> owner_fields;    // Otherwise, for `sync.key`.
  std::optional<TypedField> order_by;

  // Differs whenever the same record would have another owner.
  std::string owner_signature(const Schema& schema) const;
  // A patch may leave out the columns that refer to other vertices.
  MappedFields mapped_fields(const Schema& schema, bool is_patch) const;
};

Pipeline compile(const Resource& resource, const std::vector<Resource>& all_resources,
                 const Schema& schema);

}  // namespace reknit
