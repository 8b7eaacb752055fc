#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "manifest/draft.h"

// The stages that a draft goes through, in order, and what they share.
namespace reknit::manifest {

std::string folder_of(const std::string& path);
// Runs the stages, as read_draft() does. The connectors' `sub_path` starts at `folder`.
Draft read_draft_in(const std::string& folder, const YamlNode& root, const std::string& path,
                    Problems& problems);

void read_schema(const YamlNode* node, Draft& draft, Problems& problems);
void read_resources(const YamlNode* node, Draft& draft, Problems& problems);
void read_bindings(const YamlNode* node, Draft& draft, Problems& problems);
// Gives each written edge step its types, and adds the inferred ones.
void resolve_edges(Draft& draft, Problems& problems);
// Settles which lookups each type needs, and gives the edges their `extra_weights`.
void resolve_lookups(Draft& draft, Problems& problems);
// Gives the types their stored names and their indexes.
void read_profile(Draft& draft, Problems& problems);
// Settles which resource owns which types, and which step gives a record's own vertex.
void resolve_owners(Draft& draft, Problems& problems);

// These take a draft with no mistakes.
void find_obstacles(const Draft& draft, const Problems& problems, ManifestDocument& document);
void find_warnings(const Draft& draft, Problems& problems);
std::uint64_t fingerprint_of(const Resource& resource, const DraftResource& draft,
                             const Schema& schema);
ManifestDocument document_of(const Draft& draft, Problems& problems);

// Adds the steps of the mapping's `pipeline` to the resource.
void read_steps(Fields& fields, const DraftSchema& schema, const NamedTransforms& named,
                DraftResource& resource, Problems& problems);
// Each of these adds one step, and returns whether it was understood.
bool read_transform(const YamlNode& node, const Path& path, const NamedTransforms& named,
                    DraftResource& resource, Problems& problems);
bool read_vertex_step(const YamlNode& node, const Path& path, const DraftSchema& schema,
                      DraftResource& resource, Problems& problems);
bool read_router(const YamlNode& node, const Path& path, const DraftSchema& schema,
                 DraftResource& resource, Problems& problems);
bool read_edge_step(const YamlNode& node, const Path& path, const DraftSchema& schema,
                    DraftResource& resource, Problems& problems);
void read_extra_weights(const YamlNode& node, const DraftSchema& schema, DraftResource& resource,
                        Problems& problems);
// Reports each weight whose type no vertex step gives.
void check_weight_types(const WrittenEdgeStep& step, const DraftResource& resource,
                        Problems& problems);
// A level with no vertex step gets one for each type whose whole key its renames give.
void add_implied_vertices(const DraftSchema& schema, DraftResource& resource);
// A step's keys may stand inside one that names its kind, as in `edge: {from: A, to: B}`.
YamlNode unwrap(const YamlNode& step, std::string_view wrappers);
NamedTransforms read_named_transforms(Fields& model, Problems& problems);

void read_update_strategy(Fields& fields, VertexType& type, Problems& problems);
// The type's `id`, `revision` and `on_conflict`. It is not yet in the schema.
void read_edge_id(Fields& fields, const DraftSchema& schema, EdgeType& type, Problems& problems);
bool shares_ids(const EdgeType& left, const EdgeType& right);

void read_secondary_identities(Fields& fields, DraftVertexType& vertex, Problems& problems);
std::optional<OnAmbiguous> read_ambiguity_rule(Fields& fields, std::string_view key);
// The fields of the secondary identity that a step names for this type. None stands for the key.
FieldNames read_found_by(const YamlNode* node, const DraftSchema& schema, VertexTypeId type,
                         Problems& problems);
// The type as the ledger needs it: with its lookups, and with a version's id at the end of its key.
VertexType with_lookups(const DraftVertexType& vertex);

// Gives the type its key, if a rule makes that.
KeyRule read_key_rule(Fields& fields, VertexType& type, Problems& problems);
std::string recipe_of(const KeyRule& rule);
// Adds the property, unless the type has it.
PropertyId declare(ElementType& type, const Name& name, Problems& problems);
void add_key(ElementType& type, const Name& name, Problems& problems);
// The mapping's `properties`. Only a vertex type may have `sync_hash`.
std::vector<DraftProperty> read_properties(Fields& fields, bool is_vertex_type, Problems& problems);
std::optional<EndpointRule> read_endpoint_rule(Fields& fields);
void refuse_sync_hash(const Name& name, std::string_view use, Problems& problems);

}  // namespace reknit::manifest
