#include "manifest/draft.h"

#include <fmt/core.h>

#include <algorithm>

namespace reknit::manifest {

const DraftVertexType& DraftSchema::vertex(const std::string& name) const {
  return vertices[vertex_index.at(name)];
}

std::optional<VertexTypeId> DraftSchema::resolve(const Name& name, Problems& problems) const {
  const auto found = vertex_index.find(name.text);
  if (found != vertex_index.end()) return static_cast<VertexTypeId>(found->second);
  if (name && has_all_vertices) {
    std::vector<std::string> names;
    names.reserve(vertices.size());
    for (const DraftVertexType& known : vertices) names.push_back(known.type.name);
    problems.unknown(name, "vertex type", names);
  }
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
  const auto has_key = [&](std::string_view key) {
    return std::find(vertex.path.begin(), vertex.path.end(), key) != vertex.path.end();
  };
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

}  // namespace reknit::manifest
