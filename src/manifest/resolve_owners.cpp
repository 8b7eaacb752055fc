#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "manifest/edge_lookup.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

// The least of these is the step that reads most like the record itself, and least like a mention.
auto distance_from_record(const DraftVertexStep& vertex, const VertexType& type) {
  const auto& from = vertex.step.from;
  const bool remaps_key = std::any_of(from.begin(), from.end(), [&](const auto& mapping) {
    return mapping.first != mapping.second && is_key(type, mapping.first);
  });
  return std::tuple(vertex.path.size(), !vertex.step.role.empty(), vertex.step.mapped_only,
                    remaps_key);
}

void mark_owned_step(const DraftSchema& schema, DraftResource& resource, Problems& problems) {
  const VertexType& type = schema.vertex(resource.resource.owns).type;
  DraftVertexStep* own = nullptr;
  for (DraftVertexStep& vertex : resource.vertices) {
    if (vertex.step.type != type.name || !vertex.step.writes_vertex()) continue;
    if (own == nullptr || distance_from_record(vertex, type) < distance_from_record(*own, type)) {
      own = &vertex;
    }
  }
  if (own != nullptr) {
    own->step.is_own = true;
  } else if (resource.is_whole) {
    problems.error(
        resource.owns_where,
        fmt::format("'{}' owns {} but does not write it", resource.resource.name, type.name),
        fmt::format("add the step {{vertex: {}}}, without 'lookup_only'", type.name));
  }
}

void mark_keyed_step(const DraftSchema& schema, DraftResource& resource) {
  const std::vector<std::string>& key_fields = resource.resource.key_fields;
  const std::set<std::optional<std::string>> wanted(key_fields.begin(), key_fields.end());
  for (DraftVertexStep& vertex : resource.vertices) {
    if (!vertex.path.empty() || !vertex.step.writes_vertex()) continue;
    const VertexType& type = schema.vertex(vertex.step.type).type;
    // The step must give one vertex for every record, and one for every value of those fields.
    const DraftVertexType& declared = schema.vertex(vertex.step.type);
    const std::vector<std::string> keys = identifying_names(declared);
    const auto is_split = [&](const std::string& key) {
      return writers_of(key, vertex, resource).size() > 1;
    };
    if (!vertex.step.type_field.empty() || declared.filter_where || type.keeps_versions() ||
        declared.key_rule.kind != KeyRule::Kind::fields ||
        std::any_of(keys.begin(), keys.end(), is_split)) {
      continue;
    }
    std::set<std::optional<std::string>> fields;
    for (const PropertyId id : type.key)
      fields.insert(vertex.step.field_for(type.property(id).name));
    vertex.step.is_own = fields == wanted;
    if (vertex.step.is_own) return;
  }
}

void check_owner_field(const DraftSchema& schema, const DraftVertexType& owner,
                       const DraftEdgeType& edge, const EdgeReference& listed, Problems& problems) {
  const std::string name = schema.describe(edge.type);
  const Name& field = listed.owner_field;
  if (!field) {
    if (schema.name_of(listed.source) == owner.type.name) return;
    if (schema.name_of(listed.target) == owner.type.name) return;
    return problems.error(
        listed.where,
        fmt::format("{} does not touch {}, so it needs 'owner_field'", name, owner.type.name),
        fmt::format("name the field of the edge's 'identities' that holds the key of its {}",
                    owner.type.name));
  }
  if (edge.is_whole && !is_key(edge.type, field.text)) {
    problems.error(
        field.where, fmt::format("'{}' is not part of the identity of {}", field.text, name),
        fmt::format("give the edge type 'identities: [[source, target, {}]]'", field.text));
  }
  if (owner.is_whole && owner.type.key.size() != 1) {
    problems.error(
        field.where,
        fmt::format("'owner_field' cannot hold the composite key of {}", owner.type.name),
        "use 'sync: {key: [...]}', whose records own every edge that they write");
  }
}

void claim_edges(Draft& draft, std::size_t owner, Problems& problems) {
  DraftResource& resource = draft.resources[owner];
  const DraftSchema& schema = draft.schema;
  std::map<std::size_t, Position> seen;
  for (const EdgeReference& listed : resource.sync_edges) {
    const auto type =
        only_edge(schema, find_edges(schema, listed, problems), listed.where, problems);
    if (!type) continue;
    const std::string name = schema.describe(schema.edges[*type].type);
    if (const auto [first, is_new] = seen.emplace(*type, listed.where); !is_new) {
      problems.repeated({name, listed.where}, "the edge", first->second);
      continue;
    }
    check_owner_field(schema, schema.vertex(resource.resource.owns), schema.edges[*type], listed,
                      problems);
    if (const auto [first, is_new] = draft.edge_owners.emplace(*type, owner); !is_new) {
      problems.error(listed.where,
                     fmt::format("{} is already owned by '{}'", name,
                                 draft.resources[first->second].resource.name),
                     "let one resource own it, or share it with 'sync: {key: [...]}' on both");
      resource.is_whole = false;
    }
    bool is_written = false;
    for (DraftEdgeStep& edge : resource.edges) {
      if (edge.type != *type) continue;
      edge.step.owner_field = listed.owner_field.text;
      is_written = true;
    }
    if (!is_written) {
      problems.warn(listed.where,
                    fmt::format("'{}' owns {} but never writes it", resource.resource.name, name),
                    "add steps for it and its ends, or remove it from 'sync'");
    }
  }
}

// Nothing could tell whose an edge is, if records choose its type.
void check_chosen_relations(Draft& draft, Problems& problems) {
  for (DraftResource& resource : draft.resources) {
    for (const DraftEdgeStep& edge : resource.edges) {
      if (!edge.step.relation_rule) continue;
      const EdgeType& type = draft.schema.edges[edge.type].type;
      for (const std::size_t other : edge.step.is_open
                                         ? draft.schema.edges_between(type.source, type.target)
                                         : std::vector{edge.type}) {
        const auto owner = draft.edge_owners.find(other);
        if (owner == draft.edge_owners.end()) continue;
        problems.error(edge.where,
                       fmt::format("'{}' owns {}, whose relation this step reads from the data",
                                   draft.resources[owner->second].resource.name,
                                   draft.schema.describe(draft.schema.edges[other].type)),
                       "name the relation with 'relation', or use 'sync: {key: [...]}'");
        resource.is_whole = false;
      }
    }
  }
}

void check_trespass(Draft& draft, std::size_t writer, Problems& problems) {
  DraftResource& resource = draft.resources[writer];
  const auto is_foreign = [&](const DraftEdgeStep& edge) {
    const auto owner = draft.edge_owners.find(edge.type);
    return owner != draft.edge_owners.end() && owner->second != writer;
  };
  std::erase_if(resource.edges, [&](const DraftEdgeStep& edge) {
    return edge.origin == EdgeOrigin::guessed && is_foreign(edge);
  });
  for (const DraftEdgeStep& edge : resource.edges) {
    if (!is_foreign(edge)) continue;
    const EdgeType& type = draft.schema.edges[edge.type].type;
    const bool is_step = edge.origin == EdgeOrigin::step;
    problems.error(edge.where,
                   fmt::format("'{}' {} {}, which '{}' owns", resource.resource.name,
                               is_step ? "writes" : "infers", draft.schema.describe(type),
                               draft.resources[draft.edge_owners.at(edge.type)].resource.name),
                   is_step
                       ? "remove this step, or share the edge with 'sync: {key: [...]}' on both"
                       : fmt::format("add {} to 'infer_edge_except'", draft.schema.spell(type)));
  }
}

}  // namespace

void resolve_owners(Draft& draft, Problems& problems) {
  for (std::size_t index = 0; index < draft.resources.size(); ++index) {
    DraftResource& resource = draft.resources[index];
    if (resource.resource.ownership == Ownership::by_key) mark_keyed_step(draft.schema, resource);
    if (resource.resource.ownership != Ownership::exclusive) continue;
    const auto [first, is_new] = draft.vertex_owners.emplace(resource.resource.owns, index);
    if (is_new) {
      mark_owned_step(draft.schema, resource, problems);
      claim_edges(draft, index, problems);
    } else {
      problems.error(resource.owns_where,
                     fmt::format("{} is already owned by '{}'", resource.resource.owns,
                                 draft.resources[first->second].resource.name),
                     "let one resource own it, or share it with 'sync: {key: [...]}' on both");
      resource.is_whole = false;
    }
  }
  check_chosen_relations(draft, problems);
  for (std::size_t index = 0; index < draft.resources.size(); ++index) {
    if (draft.resources[index].is_whole) check_trespass(draft, index, problems);
  }
}

}  // namespace reknit::manifest
