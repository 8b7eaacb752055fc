#include <algorithm>
#include <set>

#include "core/bytes.h"
#include "core/hash.h"
#include "core/values/convert.h"
#include "core/values/rules.h"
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

std::string form_of(const NamePairs& pairs) {
  Parts parts;
  for (const auto& [first, second] : pairs) parts.push_back(in_order({first, second}));
  return in_any_order(parts);
}

std::string form_of(const Literal& literal) {
  return number(literal.node().kind) + to_text(literal.node());
}

std::string form_of(const Filter& filter) {
  Parts parts = {number(filter.op), filter.field, form_of(filter.value)};
  for (const Filter& part : filter.parts) parts.push_back(form_of(part));
  return in_order(parts);
}

// All but its name.
std::string form_of(const Property& property) {
  const ValueRules rules = property.rules ? *property.rules : ValueRules();
  return in_order({number(property.type), number(property.item_type), number(property.is_sensitive),
                   number(rules.is_required), number(rules.is_union), rules.least, rules.most,
                   in_order({rules.choices.begin(), rules.choices.end()}), rules.pattern,
                   rules.date_format, number(rules.encoding.kind),
                   std::to_string(rules.encoding.scale)});
}

std::string form_of(const Transform& step) {
  Parts groups;
  for (const Transform::Group& group : step.groups)
    groups.push_back(in_order({in_order(group.inputs), in_order(group.outputs)}));
  return in_order({number(step.kind), step.module, step.function, form_of(step.params),
                   in_order(groups), step.dress_key, in_any_order(step.keys),
                   number(step.spares_keys), step.when ? form_of(*step.when) : ""});
}

std::string form_of(const ElementType& type) {
  Parts properties;
  for (const Property& property : type.properties) {
    if (property.name == sync_hash_name) continue;
    properties.push_back(in_order({property.name, property.alias, form_of(property)}));
  }
  Parts key;
  for (const PropertyId id : type.key) key.push_back(type.property(id).name);
  return in_order(
      {type.name, type.alias, in_any_order(properties), in_order(key), type.key_recipe});
}

std::string form_of(const VertexStep& step) {
  return in_order({step.type, form_of(step.from), number(step.keep_fields.has_value()),
                   in_any_order(step.keep_fields.value_or(Parts())), number(step.mapped_only),
                   number(step.lookup_only), step.role, number(step.is_own),
                   number(step.identity_optional), step.type_field, in_any_order(step.type_values),
                   form_of(step.filter), in_order(step.find), number(step.on_ambiguous)});
}

std::string form_of(const EdgeEnd& end) {
  return in_order({end.type, in_any_order(end.match), in_any_order(end.exclude), end.role,
                   in_order(end.found_by), number(end.on_ambiguous)});
}

std::string form_of(const RelationRule& rule) {
  return in_order({rule.field, form_of(rule.map), number(rule.map_only), rule.fallback});
}

std::string form_of(const EdgeStep& step) {
  Parts weights;
  for (const VertexWeight& weight : step.weights)
    weights.push_back(in_order({weight.type, form_of(weight.properties), form_of(weight.filter),
                                number(weight.is_stored)}));
  return in_order({form_of(step.source), form_of(step.target), step.relation,
                   number(step.pairs_all),
                   step.on_missing_endpoint ? number(*step.on_missing_endpoint) : "",
                   step.owner_field, number(step.part == EdgePart::inverse),
                   step.relation_rule ? form_of(*step.relation_rule) : "", number(step.is_open),
                   in_order(weights), number(step.is_fallback) + form_of(step.from)});
}

std::string form_of(const Level& level) {
  Parts children;
  for (const Level& child : level.children) children.push_back(form_of(child));
  Parts transforms;
  for (const Transform& step : level.transforms) transforms.push_back(form_of(step));
  Parts vertices;
  for (const VertexStep& step : level.vertices) vertices.push_back(form_of(step));
  // Only steps of one edge type can override each other, so only their order counts.
  std::map<Parts, Parts> by_type;
  for (const EdgeStep& step : level.edges) {
    by_type[{step.source.type, step.relation, step.target.type}].push_back(form_of(step));
  }
  Parts edges;
  for (const auto& [type, steps] : by_type) edges.push_back(in_order(steps));
  return in_order({level.key, number(level.any_key), in_order(children), in_order(transforms),
                   in_order(vertices), in_order(edges)});
}

}  // namespace

bool is_alike(const Property& left, const Property& right) {
  return form_of(left) == form_of(right);
}

std::string recipe_of(const KeyRule& rule) {
  if (rule.kind == KeyRule::Kind::fields) return {};
  Parts parts = {number(rule.kind)};
  for (const KeyRule::Branch& branch : rule.branches) {
    parts.push_back(
        in_order({branch.id, in_any_order(branch.fields), in_any_order(branch.required)}));
  }
  return in_order(parts);
}

std::uint64_t fingerprint_of(const Resource& resource, const DraftResource& draft,
                             const Schema& schema) {
  std::set<VertexTypeId> vertex_types;
  for (const DraftVertexStep& vertex : draft.vertices) vertex_types.insert(vertex.type);
  std::set<std::size_t> edge_types;
  for (const DraftEdgeStep& edge : draft.edges) edge_types.insert(edge.type);

  Parts types;
  for (const VertexTypeId id : vertex_types) {
    const VertexType& type = schema[id];
    Parts version_key;
    for (const PropertyId field : type.version_key)
      version_key.push_back(type.property(field).name);
    types.push_back(in_order({form_of(type), number(type.update_strategy), in_order(version_key)}));
  }
  for (const std::size_t index : edge_types) {
    const EdgeType& type = schema.edges[index];
    types.push_back(in_order({schema[type.source].name, schema[type.target].name, form_of(type)}));
  }
  NamePairs field_types;
  for (const auto& [field, type] : resource.field_types)
    field_types.emplace_back(field, number(type));
  return hash_of(
      in_order({form_of(resource.root), number(resource.ownership), resource.owns,
                in_order(resource.key_fields), resource.order_by, in_any_order(types),
                number(resource.drops_trivial_fields), form_of(field_types),
                number(resource.fails_fast), number(resource.tolerates_transform_errors)}));
}

}  // namespace reknit::manifest
