#include "manifest/draft.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/lists.h"
#include "core/values/rules.h"

namespace reknit::manifest {

const DraftVertexType& DraftSchema::vertex(const std::string& name) const {
  return vertices[vertex_index.at(name)];
}

std::vector<std::string> DraftSchema::vertex_names() const {
  std::vector<std::string> names;
  names.reserve(vertices.size());
  for (const DraftVertexType& known : vertices) names.push_back(known.type.name);
  return names;
}

std::optional<VertexTypeId> DraftSchema::resolve(const Name& name, Problems& problems) const {
  const auto found = vertex_index.find(name.text);
  if (found != vertex_index.end()) return static_cast<VertexTypeId>(found->second);
  if (name && has_all_vertices) problems.unknown(name, "vertex type", vertex_names());
  return std::nullopt;
}

std::vector<std::size_t> DraftSchema::edges_between(VertexTypeId source,
                                                    VertexTypeId target) const {
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < edges.size(); ++index) {
    const EdgeType& type = edges[index].type;
    if (type.source == source && type.target == target) found.push_back(index);
  }
  return found;
}

std::string DraftSchema::describe(const EdgeType& edge) const {
  return fmt::format("{}-[{}]->{}", name_of(edge.source), edge.name, name_of(edge.target));
}

std::string DraftSchema::spell(const EdgeType& edge) const {
  return fmt::format("{{source: {}, target: {}, relation: {}}}", name_of(edge.source),
                     name_of(edge.target), edge.name);
}

bool can_give(const DraftVertexStep& vertex, const EdgeEnd& end, const Path& path) {
  if (vertex.step.type != end.type || vertex.path.size() < path.size() ||
      !std::equal(path.begin(), path.end(), vertex.path.begin())) {
    return false;
  }
  if (!end.role.empty() && (vertex.step.role != end.role || vertex.path != path)) return false;
  const auto has_key = [&](std::string_view key) { return is_among(key, vertex.path); };
  const auto is_under = [&](const std::string& word) {
    return word == vertex.step.role || has_key(word);
  };
  const bool may_match = has_key("") || std::all_of(end.match.begin(), end.match.end(), is_under);
  return may_match && std::none_of(end.exclude.begin(), end.exclude.end(), is_under);
}

std::vector<std::string> property_names(const ElementType& type) {
  std::vector<std::string> names;
  for (const Property& property : type.properties) {
    if (property.name != sync_hash_name) names.push_back(property.name);
  }
  return names;
}

bool is_key(const ElementType& type, std::string_view property) {
  const std::optional<PropertyId> id = type.find_property(property);
  return id && type.is_key(*id);
}

std::vector<std::string> identifying_names(const DraftVertexType& vertex) {
  std::vector<std::string> names;
  for (const KeyRule::Branch& branch : vertex.key_rule.branches) {
    names.insert(names.end(), branch.fields.begin(), branch.fields.end());
  }
  if (vertex.key_rule.kind == KeyRule::Kind::hashed || vertex.key_rule.kind == KeyRule::Kind::blank)
    return names;
  for (const PropertyId id : vertex.type.key) names.push_back(vertex.type.property(id).name);
  return names;
}

Property copy_for_edge(const Property& property, const std::string& name) {
  Property copy{.name = name,
                .type = property.type,
                .item_type = property.item_type,
                .is_sensitive = property.is_sensitive};
  if (property.rules && !property.rules->date_format.empty()) {
    copy.rules =
        std::make_shared<const ValueRules>(ValueRules{.date_format = property.rules->date_format});
  }
  return copy;
}

std::vector<const DraftTransform*> writers_of(const std::string& property,
                                              const DraftVertexStep& vertex,
                                              const DraftResource& resource) {
  const auto maps_it = [&](const auto& pair) { return pair.first == property; };
  const auto writes_it = [&](const Transform::Group& group) {
    return std::count(group.outputs.begin(), group.outputs.end(), property) > 0;
  };
  std::vector<const DraftTransform*> writers;
  if (std::any_of(vertex.step.from.begin(), vertex.step.from.end(), maps_it)) return writers;
  for (const DraftTransform& transform : resource.transforms) {
    const std::vector<Transform::Group>& groups = transform.step.groups;
    if (transform.path == vertex.path && (transform.step.dress_key == property ||
                                          std::any_of(groups.begin(), groups.end(), writes_it))) {
      writers.push_back(&transform);
    }
  }
  return writers;
}

}  // namespace reknit::manifest
