#include <algorithm>
#include <set>

#include "core/bytes.h"
#include "core/hash.h"
#include "manifest/stages.h"

// The ledger keeps fingerprints, so a change to this form makes every owner count as changed.
namespace reknit::manifest {
namespace {

using Parts = std::vector<std::string>;

std::string in_order(const Parts& parts) {
  std::string form;
  for (const std::string& part : parts) put_sized(form, part);
  return form;
}

std::string in_any_order(Parts parts) {
  std::sort(parts.begin(), parts.end());
  return in_order(parts);
}

template <typename Number>
std::string number(Number value) {
  return std::to_string(static_cast<int>(value));
}

std::string form_of(const ElementType& type) {
  Parts properties;
  for (const Property& property : type.properties) {
    if (property.name == sync_hash_name) continue;
    properties.push_back(
        in_order({property.name, number(property.type), number(property.item_type)}));
  }
  Parts key;
  for (const PropertyId id : type.key) key.push_back(type.property(id).name);
  return in_order({type.name, in_any_order(properties), in_order(key)});
}

std::string form_of(const VertexStep& step) {
  Parts from;
  for (const auto& [property, field] : step.from) from.push_back(in_order({property, field}));
  return in_order({step.type, in_any_order(from), number(step.keep_fields.has_value()),
                   in_any_order(step.keep_fields.value_or(Parts())), number(step.mapped_only),
                   number(step.lookup_only), step.role, number(step.is_own)});
}

std::string form_of(const EdgeEnd& end) {
  return in_order({end.type, in_any_order(end.match), in_any_order(end.exclude), end.role});
}

std::string form_of(const EdgeStep& step) {
  return in_order(
      {form_of(step.source), form_of(step.target), step.relation, number(step.pairs_all),
       step.on_missing_endpoint ? number(*step.on_missing_endpoint) : "", step.owner_field});
}

std::string form_of(const Level& level) {
  Parts children;
  for (const Level& child : level.children) children.push_back(form_of(child));
  Parts vertices;
  for (const VertexStep& step : level.vertices) vertices.push_back(form_of(step));
  // Only steps of one edge type can override each other, so only their order counts.
  std::map<Parts, Parts> by_type;
  for (const EdgeStep& step : level.edges) {
    by_type[{step.source.type, step.relation, step.target.type}].push_back(form_of(step));
  }
  Parts edges;
  for (const auto& [type, steps] : by_type) edges.push_back(in_order(steps));
  return in_order(
      {level.key, number(level.any_key), in_order(children), in_order(vertices), in_order(edges)});
}

}  // namespace

std::uint64_t fingerprint_of(const Resource& resource, const DraftResource& draft,
                             const DraftSchema& schema) {
  std::set<VertexTypeId> vertex_types;
  for (const DraftVertexStep& vertex : draft.vertices) vertex_types.insert(vertex.type);
  std::set<std::size_t> edge_types;
  for (const DraftEdgeStep& edge : draft.edges) edge_types.insert(edge.type);

  Parts types;
  for (const VertexTypeId id : vertex_types) {
    types.push_back(form_of(schema.vertices[index_of(id)].type));
  }
  for (const std::size_t index : edge_types) {
    const EdgeType& type = schema.edges[index].type;
    types.push_back(
        in_order({schema.name_of(type.source), schema.name_of(type.target), form_of(type)}));
  }
  return hash_of(in_order({form_of(resource.root), number(resource.ownership), resource.owns,
                           in_order(resource.key_fields), resource.order_by, in_any_order(types)}));
}

}  // namespace reknit::manifest
