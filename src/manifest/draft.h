#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/document.h"
#include "manifest/fields.h"

// A manifest on its way from YAML to a ManifestDocument, with the positions that messages need.
// It points into the YAML tree. `is_whole` is false where a reported mistake left something out,
// so that nothing else is blamed for what is missing.
namespace reknit::manifest {

inline constexpr std::string_view default_relation = "RELATED_TO";

struct DraftProperty {
  Property property;
  Position where;
};

struct SecondaryIdentity {
  Name name;
  FieldNames fields;
};

struct DraftVertexType {
  VertexType type;
  const YamlNode* node = nullptr;
  bool is_whole = true;
  KeyRule key_rule;
  Filter filter;
  std::optional<Position> filter_where;
  std::vector<SecondaryIdentity> secondary_identities;
  std::optional<OnAmbiguous> on_ambiguous;
  std::set<FieldNames> used_lookups;  // The ledger indexes only those that some step uses.
  bool needs_brief_lookups = false;   // Some step does not take all that it finds.
  bool lends_values = false;          // To `extra_weights`.
};

struct EndpointRule {
  OnMissingEndpoint value{};
  Position where;
};

struct DraftEdgeType {
  EdgeType type;
  Position where;
  std::optional<EndpointRule> on_missing_endpoint;
  std::size_t declared_properties = 0;  // Those that steps add come after them.
  bool is_template = false;             // Declared with no relation, so steps may name any.
  bool is_declared = true;              // Not made by a step, from a template or as an inverse.
  bool is_whole = true;
};

struct DraftSchema {
  std::vector<DraftVertexType> vertices;
  std::vector<DraftEdgeType> edges;
  std::map<std::string, std::size_t> vertex_index;
  std::map<std::string, std::string> inverses;  // Of relations, both ways.
  bool has_all_vertices = true;
  bool has_all_edges = true;
  bool has_all_made_edges = true;

  const DraftVertexType& vertex(const std::string& name) const;
  const std::string& name_of(VertexTypeId id) const { return vertices[index_of(id)].type.name; }
  std::vector<std::string> vertex_names() const;
  // Reports a name that no vertex type has.
  std::optional<VertexTypeId> resolve(const Name& name, Problems& problems) const;
  std::vector<std::size_t> edges_between(VertexTypeId source, VertexTypeId target) const;
  // As in "Order-[HAS]->Item".
  std::string describe(const EdgeType& edge) const;
  // As in "{source: Order, target: Item, relation: HAS}".
  std::string spell(const EdgeType& edge) const;
};

// The keys that lead from a record to a level. An empty one stands for any key.
using Path = std::vector<std::string_view>;

struct DraftVertexStep {
  VertexStep step;
  VertexTypeId type{};
  Path path;
  Position where;
};

struct DraftTransform {
  Transform step;
  Path path;
  Position where;
};

// The entries of `ingestion_model.transforms`.
using NamedTransforms = std::map<std::string, const YamlNode*>;

struct WrittenEnd {
  std::optional<VertexTypeId> type;
  Name role;
  std::vector<Name> match;
  std::vector<Name> exclude;
  const YamlNode* found_by = nullptr;
};

// An edge step as the manifest has it.
struct WrittenEdgeStep {
  WrittenEnd source;
  WrittenEnd target;
  Name relation;
  std::optional<RelationRule> relation_rule;
  std::vector<Name> mapped_relations;
  std::vector<DraftProperty> properties;
  std::vector<VertexWeight> weights;
  std::vector<Name> weight_types;
  std::vector<DraftProperty> weight_properties;
  std::optional<Position> emit_inverse;
  bool pairs_all = false;
  std::optional<OnAmbiguous> on_ambiguous;
  std::optional<EndpointRule> on_missing_endpoint;
  Path path;
  Position where;

  bool has_role() const { return source.role || target.role; }
};

enum class EdgeOrigin {
  step,
  inferred,
  // Inferred only in odd records: where a key that `from` maps turns out to be a list, or where
  // the step for these types joins nothing.
  guessed,
};

struct DraftEdgeStep {
  EdgeStep step;
  std::size_t type = 0;  // In DraftSchema::edges.
  EdgeOrigin origin = EdgeOrigin::step;
  std::optional<EndpointRule> on_missing_endpoint;
  Path path;
  Position where;
};

// Names edge types, in `sync.edges` or in a limit on inference.
struct EdgeReference {
  VertexTypeId source{};
  VertexTypeId target{};
  Name relation;
  Name owner_field;
  Position where;
};

struct DraftResource {
  Resource resource;  // Its steps are the lists below, until the draft is finished.
  Position where;
  std::vector<DraftTransform> transforms;
  std::vector<DraftVertexStep> vertices;  // In written order, but for routers, which come first.
  std::vector<WrittenEdgeStep> written_edges;
  std::vector<WrittenEdgeStep> extra_weights;
  std::vector<DraftEdgeStep> edges;

  bool infers_edges = true;
  std::vector<EdgeReference> infer_only;
  std::vector<EdgeReference> infer_except;

  Position owns_where;
  std::vector<EdgeReference> sync_edges;
  Name encoding;
  bool is_whole = true;
};

struct Draft {
  std::string path;
  std::string folder;
  std::string name;
  DraftSchema schema;
  const YamlNode* profile = nullptr;
  Schema stored_schema;  // The same types in the same places, as `db_profile` names them.
  std::string target_namespace;
  std::vector<DraftResource> resources;
  bool has_all_resources = true;
  std::vector<Connector> connectors;
  std::map<std::string, std::size_t> vertex_owners;  // The resource that `owns` each type.
  std::map<std::size_t, std::size_t> edge_owners;    // And the one that lists each edge type.
};

// Whether this vertex step can give that end of an edge step at that path.
bool can_give(const DraftVertexStep& vertex, const EdgeEnd& end, const Path& path);
std::vector<std::string> property_names(const ElementType& type);
bool is_key(const ElementType& type, std::string_view property);
// The properties that are the key, or that it is made from.
std::vector<std::string> identifying_names(const DraftVertexType& vertex);
// Whether they have the same type and rules.
bool is_alike(const Property& left, const Property& right);
// A property that reads values as this one does. Its vertex has already judged them.
Property copy_for_edge(const Property& property, const std::string& name);
// The transforms beside this step whose results may give the property.
std::vector<const DraftTransform*> writers_of(const std::string& property,
                                              const DraftVertexStep& vertex,
                                              const DraftResource& resource);

// Reads and checks a manifest, and throws if it has mistakes.
Draft read_draft(const YamlNode& root, const std::string& path, Problems& problems);
// `what` names the file's kind in the error, if it cannot be read.
std::string read_manifest_text(const std::string& path, std::string_view what = "manifest");

}  // namespace reknit::manifest
