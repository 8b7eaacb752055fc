#include "manifest/edge_lookup.h"

#include <fmt/core.h>

namespace reknit::manifest {
namespace {

std::vector<std::string> relations_of(const DraftSchema& schema,
                                      const std::vector<std::size_t>& edges) {
  std::vector<std::string> relations;
  relations.reserve(edges.size());
  for (const std::size_t index : edges) relations.push_back(schema.edges[index].type.name);
  return relations;
}

}  // namespace

void report_undeclared(const DraftSchema& schema, const EdgeReference& reference,
                       Problems& problems) {
  if (!schema.has_all_edges) return;
  const std::string& source = schema.name_of(reference.source);
  const std::string& target = schema.name_of(reference.target);
  const std::vector<std::size_t> between = schema.edges_between(reference.source, reference.target);
  for (const std::size_t index : between) {
    if (schema.edges[index].is_template && !schema.has_all_made_edges) return;
  }
  if (!between.empty()) {
    return problems.error(reference.relation.where,
                          fmt::format("no edge from {} to {} has the relation '{}'", source, target,
                                      reference.relation.text),
                          suggest(reference.relation.text, relations_of(schema, between)));
  }
  const bool has_reverse = !schema.edges_between(reference.target, reference.source).empty();
  problems.error(reference.where, fmt::format("no edge from {} to {} is declared", source, target),
                 has_reverse
                     ? fmt::format("there is one from {} to {}; swap the ends", target, source)
                     : "declare it under 'edge_config'");
}

std::vector<std::size_t> find_edges(const DraftSchema& schema, const EdgeReference& reference,
                                    Problems& problems) {
  std::vector<std::size_t> found = schema.edges_between(reference.source, reference.target);
  std::erase_if(found, [&](std::size_t index) {
    return reference.relation && schema.edges[index].type.name != reference.relation.text;
  });
  if (found.empty()) report_undeclared(schema, reference, problems);
  return found;
}

std::optional<std::size_t> template_between(const DraftSchema& schema, VertexTypeId source,
                                            VertexTypeId target) {
  for (const std::size_t index : schema.edges_between(source, target)) {
    if (schema.edges[index].is_template) return index;
  }
  return std::nullopt;
}

std::optional<std::size_t> find_or_make_edge(DraftSchema& schema, const EdgeReference& wanted,
                                             Problems& problems) {
  for (const std::size_t index : schema.edges_between(wanted.source, wanted.target)) {
    if (schema.edges[index].type.name == wanted.relation.text) return index;
  }
  const std::optional<std::size_t> model = template_between(schema, wanted.source, wanted.target);
  if (!model) return std::nullopt;
  return make_edge(schema, schema.edges[*model], wanted, problems);
}

std::size_t make_edge(DraftSchema& schema, DraftEdgeType model, const EdgeReference& wanted,
                      Problems& problems) {
  model.type = model.type.with_relation(wanted.relation.text);
  model.type.source = wanted.source;
  model.type.target = wanted.target;
  model.type.properties.resize(model.declared_properties);
  model.is_template = false;
  model.is_declared = false;
  schema.edges.push_back(std::move(model));
  problems.limit(schema.edges.size(), "edge types", wanted.where);
  return schema.edges.size() - 1;
}

std::optional<std::size_t> only_edge(const DraftSchema& schema,
                                     const std::vector<std::size_t>& edges, Position where,
                                     Problems& problems) {
  if (edges.empty()) return std::nullopt;
  if (edges.size() == 1) return edges.front();
  const EdgeType& first = schema.edges[edges.front()].type;
  problems.error(where,
                 fmt::format("several relations lead from {} to {}", schema.name_of(first.source),
                             schema.name_of(first.target)),
                 "set 'relation' to " + list_choices(relations_of(schema, edges)));
  return std::nullopt;
}

}  // namespace reknit::manifest
