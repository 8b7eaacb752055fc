#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "manifest/stages.h"

// What a valid manifest may still get wrong: things that some runs refuse, and things that do
// nothing.
namespace reknit::manifest {
namespace {

using Obstacles = std::vector<Problem>;

bool has_owner(const Draft& draft, const DraftVertexStep& vertex) {
  return draft.vertex_owners.contains(vertex.step.type);
}

// The first property beside the key that the step's `from` would write.
std::optional<std::string> mapped_property(const Draft& draft, const DraftVertexStep& vertex) {
  if (!vertex.step.writes_vertex()) return std::nullopt;
  for (const auto& [property, field] : vertex.step.from) {
    if (!is_key(draft.schema.vertex(vertex.step.type).type, property)) return property;
  }
  return std::nullopt;
}

Obstacles obstacles_to_sync(const Draft& draft, const DraftResource& resource) {
  const std::string& name = resource.resource.name;
  const std::string& owns = resource.resource.owns;
  if (owns.empty() && resource.resource.ownership != Ownership::element) return {};
  Obstacles found;
  if (!owns.empty() && !draft.schema.vertex(owns).type.sync_hash()) {
    found.push_back({resource.owns_where,
                     fmt::format("'{}' owns {}, which has no 'sync_hash'", name, owns),
                     fmt::format("run `reknit lift {} --aspect sync -o FILE`, and sync with FILE",
                                 draft.path)});
  }
  std::set<std::size_t> reported;
  for (const DraftEdgeStep& edge : resource.edges) {
    if (edge.origin == EdgeOrigin::guessed || draft.edge_owners.contains(edge.type)) continue;
    if (!reported.insert(edge.type).second) continue;
    const EdgeType& type = draft.schema.edges[edge.type].type;
    found.push_back(
        {edge.where,
         fmt::format("'{}' {} {}, which no 'sync' block owns", name,
                     edge.origin == EdgeOrigin::step ? "writes" : "infers",
                     draft.schema.describe(type)),
         owns.empty() || edge.step.relation_rule
             ? "give the resource 'sync: {key: [...]}', or use `reknit load`"
             : fmt::format("add {} to the 'edges' of its 'sync' block", draft.schema.spell(type))});
  }
  for (const DraftVertexStep& vertex : resource.vertices) {
    if (!vertex.step.find.empty() && !vertex.step.lookup_only) {
      found.push_back(
          {vertex.where,
           fmt::format("'{}' uses 'find' to set properties of {} vertices that it does not own",
                       name, vertex.step.type),
           "'sync: {key: [...]}' lets records share vertices and set their properties"});
    }
    const std::optional<std::string> property = mapped_property(draft, vertex);
    if (!property || has_owner(draft, vertex)) continue;
    found.push_back({vertex.where,
                     fmt::format("'{}' sets '{}' of {}, a type that it does not own", name,
                                 *property, vertex.step.type),
                     "a sync writes only the keys of such types; 'sync: {key: [...]}' lets "
                     "records share vertices and set their properties"});
  }
  return found;
}

bool is_waited_for(const DraftVertexStep& vertex, const DraftResource& resource) {
  if (!vertex.step.find.empty() || !vertex.step.found_by.empty()) return true;
  const auto is_lent = [&](const VertexWeight& weight) {
    return weight.is_stored && weight.type == vertex.step.type;
  };
  return std::any_of(resource.edges.begin(), resource.edges.end(), [&](const DraftEdgeStep& edge) {
    const bool is_end = can_give(vertex, edge.step.source, edge.path) ||
                        can_give(vertex, edge.step.target, edge.path);
    return edge.origin != EdgeOrigin::guessed &&
           ((is_end && edge.step.on_missing_endpoint != OnMissingEndpoint::create) ||
            std::any_of(edge.step.weights.begin(), edge.step.weights.end(), is_lent));
  });
}

// Whether the step says that its vertex exists, and does not just mention it.
bool declares(const Draft& draft, const DraftResource& resource, const DraftVertexStep& vertex) {
  if (!vertex.step.writes_vertex()) return false;
  if (resource.resource.ownership != Ownership::exclusive || vertex.step.is_own) return true;
  if (has_owner(draft, vertex)) return false;
  const VertexType& type = draft.schema.vertex(vertex.step.type).type;
  return std::any_of(type.properties.begin(), type.properties.end(), [&](const Property& property) {
    return vertex.step.field_for(property.name) && !is_key(type, property.name);
  });
}

void warn_of_idle_rules(const Draft& draft, Problems& problems) {
  std::map<Position, bool> can_apply;  // An edge type's rule serves all of its steps.
  for (const DraftResource& resource : draft.resources) {
    for (const DraftEdgeStep& edge : resource.edges) {
      const std::optional<EndpointRule>& rule = edge.on_missing_endpoint;
      if (!rule || rule->value == OnMissingEndpoint::create) continue;
      if (edge.origin == EdgeOrigin::guessed) continue;
      bool& applies = can_apply[rule->where];
      for (const DraftVertexStep& vertex : resource.vertices) {
        applies =
            applies || ((can_give(vertex, edge.step.source, edge.path) ||
                         can_give(vertex, edge.step.target, edge.path)) &&
                        (!declares(draft, resource, vertex) || !vertex.step.found_by.empty()));
      }
    }
  }
  for (const auto& [where, applies] : can_apply) {
    if (applies) continue;
    problems.warn(where, "'on_missing_endpoint' never applies: each record declares both ends",
                  "add 'lookup_only: true' to the step of the end that may be missing");
  }
}

void warn_of_unwritten_properties(const Draft& draft, const DraftResource& resource,
                                  Problems& problems) {
  if (resource.resource.ownership != Ownership::exclusive) return;
  for (const DraftVertexStep& vertex : resource.vertices) {
    const std::optional<std::string> property = mapped_property(draft, vertex);
    if (!property || vertex.step.is_own || !has_owner(draft, vertex)) continue;
    problems.warn(
        vertex.where,
        fmt::format("'{}' is not written: only the record that owns this {} sets its properties",
                    *property, vertex.step.type),
        "map only the key here, or share the type with 'sync: {key: [...]}'");
  }
}

void warn_of_missing_keys(const Draft& draft, const DraftResource& resource, Problems& problems) {
  for (const DraftVertexStep& vertex : resource.vertices) {
    const VertexType& type = draft.schema.vertex(vertex.step.type).type;
    if (vertex.step.key_rule.kind != KeyRule::Kind::fields || !vertex.step.type_field.empty() ||
        !vertex.step.needs_key)
      continue;
    for (const PropertyId id : type.key) {
      const std::string& key = type.property(id).name;
      if (vertex.step.field_for(key) || !writers_of(key, vertex, resource).empty()) continue;
      problems.warn(
          vertex.where,
          fmt::format("this step never reads '{}', which is in the key of {}", key, type.name),
          vertex.step.mapped_only ? "add it to 'from'" : "add it to 'keep_fields'");
      break;
    }
  }
}

bool reads(const Transform& transform, const std::string& field) {
  return std::any_of(transform.groups.begin(), transform.groups.end(), [&](const auto& group) {
    return std::count(group.inputs.begin(), group.inputs.end(), field) > 0;
  });
}

// Each result that has the key is a vertex, though a chain is mostly meant to refine one.
void warn_of_chained_keys(const Draft& draft, const DraftResource& resource, Problems& problems) {
  for (const DraftVertexStep& vertex : resource.vertices) {
    for (const std::string& key : identifying_names(draft.schema.vertex(vertex.step.type))) {
      const std::vector<const DraftTransform*> writers = writers_of(key, vertex, resource);
      for (std::size_t index = 1; index < writers.size(); ++index) {
        if (!reads(writers[index]->step, key)) continue;
        problems.warn(writers[index]->where,
                      fmt::format("this transform and the one on line {} both write '{}', so a "
                                  "record gives two {} vertices",
                                  writers[index - 1]->where.line, key, vertex.step.type),
                      "give the earlier one's output another name, and read that here");
      }
    }
  }
}

void warn_of_idle_filters(const Draft& draft, Problems& problems) {
  std::set<std::string> filtered;
  for (const DraftResource& resource : draft.resources) {
    std::set<Path> with_transforms;
    for (const DraftTransform& transform : resource.transforms)
      with_transforms.insert(transform.path);
    for (const DraftVertexStep& vertex : resource.vertices) {
      if (with_transforms.contains(vertex.path)) filtered.insert(vertex.step.type);
    }
  }
  for (const DraftVertexType& vertex : draft.schema.vertices) {
    if (!vertex.filter_where || filtered.contains(vertex.type.name) || draft.resources.empty())
      continue;
    problems.warn(
        *vertex.filter_where,
        fmt::format("these filters never apply: no transform gives a {}", vertex.type.name),
        "they judge the results of transforms; 'rename' the key and the tested fields in one step");
  }
}

}  // namespace

void find_obstacles(const Draft& draft, const Problems& problems, ManifestDocument& document) {
  std::set<std::string> written;
  for (const DraftResource& resource : draft.resources) {
    for (const DraftVertexStep& vertex : resource.vertices) {
      if (vertex.step.writes_vertex()) written.insert(vertex.step.type);
    }
  }
  std::set<std::string> fed;
  for (const Connector& connector : draft.connectors) {
    fed.insert(connector.resources.begin(), connector.resources.end());
  }

  std::set<std::string> external;
  for (const DraftResource& resource : draft.resources) {
    const std::string& name = resource.resource.name;
    Obstacles against_sync = obstacles_to_sync(draft, resource);
    std::sort(against_sync.begin(), against_sync.end());
    for (const Problem& obstacle : against_sync) {
      document.against_sync.push_back({name, problems.describe(obstacle)});
    }
    for (const DraftVertexStep& vertex : resource.vertices) {
      const std::string& type = vertex.step.type;
      if (written.contains(type) || !is_waited_for(vertex, resource)) continue;
      external.insert(type);
      const Problem obstacle{
          vertex.where, fmt::format("'{}' looks up {}, which no resource writes", name, type),
          fmt::format(
              "add a resource that writes it, {}or use `reknit upsert`, which looks in the target",
              vertex.step.needs_key ? "set 'on_missing_endpoint: create' on its edges, " : "")};
      document.against_load.push_back({name, problems.describe(obstacle)});
    }
    if (!fed.contains(name)) {
      const Problem obstacle{
          resource.where, fmt::format("no connector feeds '{}'", name),
          fmt::format("add a connector with 'resource_name: {0}', or pass --input {0}=FILE", name)};
      document.unfed.push_back({name, problems.describe(obstacle)});
    }
  }
  document.external_types.assign(external.begin(), external.end());
}

void find_warnings(const Draft& draft, Problems& problems) {
  warn_of_idle_rules(draft, problems);
  warn_of_idle_filters(draft, problems);
  for (const DraftResource& resource : draft.resources) {
    warn_of_unwritten_properties(draft, resource, problems);
    warn_of_missing_keys(draft, resource, problems);
    warn_of_chained_keys(draft, resource, problems);
  }
}

}  // namespace reknit::manifest
