#include "cast/relations.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.h"
#include "reknit/error.h"

namespace reknit {

std::optional<EdgeTypeId> Relations::find_or_add(EdgeTypeId open, std::string_view name,
                                                 Schema& copy) {
  const auto is_control = [](char byte) { return byte >= 0 && (byte < ' ' || byte == '\x7f'); };
  if (name.size() > limits::relation_bytes || std::any_of(name.begin(), name.end(), is_control)) {
    return std::nullopt;
  }
  const std::lock_guard lock(mutex_);
  EdgeType type = schema_[open].with_relation(name);
  const std::string& source = schema_[type.source].name;
  const std::string& target = schema_[type.target].name;
  std::optional<EdgeTypeId> id = schema_.find_declared(type.source, name, type.target);
  if (!id) id = schema_.find_edge(source, name, target);
  if (!id) {
    if (!can_hold(type)) return std::nullopt;
    const auto count =
        std::count_if(schema_.edges.begin(), schema_.edges.end(),
                      [](const auto& edge) { return edge.status == TypeStatus::current; });
    if (static_cast<std::size_t>(count) >= limits::edge_types) {
      throw Error(ErrorKind::guard,
                  fmt::format("the relations that records name from {} to {} pass the limit of {} "
                              "edge types; nothing was written",
                              source, target, limits::edge_types),
                  "keep such values in a property, or choose some with 'relation_map_only'");
    }
    id = static_cast<EdgeTypeId>(schema_.edges.size());
    schema_.edges.push_back(std::move(type));
  }
  while (copy.edges.size() < schema_.edges.size())
    copy.edges.push_back(schema_.edges[copy.edges.size()]);
  return id;
}

Schema Relations::schema() const {
  const std::lock_guard lock(mutex_);
  return schema_;
}

bool Relations::can_hold(EdgeType type) const {
  Schema alone{.vertices = {schema_[type.source]}};
  if (type.target != type.source) alone.vertices.push_back(schema_[type.target]);
  type.source = VertexTypeId{0};
  type.target = static_cast<VertexTypeId>(alone.vertices.size() - 1);
  alone.edges.push_back(std::move(type));
  const auto forget_dropped = [](ElementType& element) {
    for (std::size_t index = 0; index < element.properties.size(); ++index) {
      if (element.properties[index].dropped)
        element.properties[index].name = fmt::format("dropped_{}", index);
    }
  };
  std::for_each(alone.vertices.begin(), alone.vertices.end(), forget_dropped);
  forget_dropped(alone.edges.front());
  try {
    check_names_(alone);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace reknit
