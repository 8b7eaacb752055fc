#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "manifest/edge_lookup.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

using TypePair = std::pair<VertexTypeId, VertexTypeId>;

class EdgeResolver {
 public:
  EdgeResolver(DraftSchema& schema, DraftResource& resource, Problems& problems)
      : schema_(schema), resource_(resource), problems_(problems) {
    for (const DraftVertexStep& vertex : resource.vertices) {
      steps_of_[vertex.type].push_back(&vertex);
      words_.insert(vertex.path.begin(), vertex.path.end());
      if (!vertex.step.role.empty()) words_.insert(vertex.step.role);
    }
  }

  void resolve_steps() {
    bool has_all_steps = true;
    for (const WrittenEdgeStep& written : resource_.written_edges) {
      has_all_steps = resolve_step(written) && has_all_steps;
    }
    resource_.is_whole = resource_.is_whole && has_all_steps;
  }

  void infer() {
    const std::set<std::size_t> only = edges_named_by(resource_.infer_only);
    std::set<std::size_t> except = edges_named_by(resource_.infer_except);
    if (!resource_.infers_edges || !resource_.is_whole) return;
    std::set<TypePair> joined;
    for (const DraftEdgeStep& edge : resource_.edges) {
      except.insert(edge.type);
      joined.emplace(schema_.edges[edge.type].type.source, schema_.edges[edge.type].type.target);
    }
    for (std::size_t index = 0; index < schema_.edges.size(); ++index) {
      const EdgeType& type = schema_.edges[index].type;
      const bool is_wanted =
          only.empty() ? !joined.contains({type.source, type.target}) : only.contains(index);
      if (!is_wanted || except.contains(index) || !schema_.edges[index].is_declared) continue;
      if (const std::optional<EdgeOrigin> origin = origin_of(type)) {
        add({.step = {{schema_.name_of(type.source)}, {schema_.name_of(type.target)}},
             .type = index,
             .origin = *origin,
             .where = resource_.where});
      }
    }
  }

 private:
  bool resolve_step(const WrittenEdgeStep& written) {
    const std::set<VertexTypeId> sources = types_of(written.source, written.path);
    const std::set<VertexTypeId> targets = types_of(written.target, written.path);
    if (sources.empty() || targets.empty()) return false;

    // A role may stand for several types, of which only some pairs are declared.
    std::set<TypePair> pairs;
    for (const DraftEdgeType& edge : schema_.edges) {
      if (sources.contains(edge.type.source) && targets.contains(edge.type.target) &&
          (!written.relation || edge.is_template || edge.type.name == written.relation.text)) {
        pairs.emplace(edge.type.source, edge.type.target);
      }
    }
    if (pairs.empty()) pairs.emplace(*sources.begin(), *targets.begin());

    bool is_resolved = true;
    for (const auto& [source, target] : pairs) {
      const auto type = type_for({source, target, written.relation, {}, written.where});
      DraftEdgeStep edge{{end_of(written.source, source), end_of(written.target, target)},
                         type.value_or(0),
                         EdgeOrigin::step,
                         written.on_missing_endpoint,
                         written.path,
                         written.where};
      edge.step.pairs_all = written.pairs_all;
      const bool has_source = check_end(written, written.source, edge.step.source);
      const bool has_target = check_end(written, written.target, edge.step.target);
      if (type) add_properties(written, schema_.edges[*type].type);
      if (type && has_source && has_target) {
        add(std::move(edge));
      } else {
        is_resolved = false;
      }
    }
    return is_resolved;
  }

  std::set<VertexTypeId> types_of(const WrittenEnd& end, const Path& path) {
    if (end.type) return {*end.type};
    std::set<VertexTypeId> types;
    std::vector<std::string> roles;
    for (const DraftVertexStep& vertex : resource_.vertices) {
      if (vertex.step.role.empty() || vertex.path != path) continue;
      if (vertex.step.role == end.role.text) types.insert(vertex.type);
      roles.push_back(vertex.step.role);
    }
    if (types.empty() && resource_.is_whole) {
      problems_.error(end.role.where,
                      fmt::format("no vertex step at this level has the role '{}'", end.role.text),
                      roles.empty() ? "add 'role' to a vertex step beside this step"
                                    : suggest(end.role.text, roles));
    }
    return types;
  }

  EdgeEnd end_of(const WrittenEnd& end, VertexTypeId type) const {
    return {schema_.name_of(type), texts_of(end.match), texts_of(end.exclude), end.role.text};
  }

  // The edge type that a step writes, made from the pair's template if need be.
  std::optional<std::size_t> type_for(const EdgeReference& wanted) {
    std::vector<std::size_t> between = schema_.edges_between(wanted.source, wanted.target);
    for (const std::size_t index : between) {
      if (schema_.edges[index].type.name == wanted.relation.text) return index;
    }
    std::erase_if(between, [&](std::size_t index) { return !schema_.edges[index].is_declared; });
    if (!wanted.relation && !between.empty()) {
      return only_edge(schema_, between, wanted.where, problems_);
    }
    for (const std::size_t index : between) {
      if (!schema_.edges[index].is_template) continue;
      DraftEdgeType made = schema_.edges[index];
      made.type.name = wanted.relation.text;
      made.type.properties.resize(made.declared_properties);
      made.is_template = false;
      made.is_declared = false;
      schema_.edges.push_back(std::move(made));
      problems_.limit(schema_.edges.size(), "edge types", wanted.where);
      return schema_.edges.size() - 1;
    }
    report_undeclared(schema_, wanted, problems_);
    return std::nullopt;
  }

  void add_properties(const WrittenEdgeStep& written, EdgeType& type) {
    for (const auto& [property, where] : written.properties) {
      const std::optional<PropertyId> id = type.find_property(property.name);
      if (!id) {
        type.properties.push_back(property);
        problems_.limit(type.properties.size(), "properties in one type", where);
      } else if (property.type != PropertyType::untyped && property != type.property(*id)) {
        problems_.error(where,
                        fmt::format("'{}' of {} has another type elsewhere", property.name,
                                    schema_.describe(type)),
                        "give its type once, on the edge type in the schema");
      }
    }
  }

  bool check_end(const WrittenEdgeStep& step, const WrittenEnd& written, const EdgeEnd& end) {
    if (!resource_.is_whole) return true;
    const auto is_known = [&](const Name& word) {
      return words_.contains(word.text) || words_.contains("");
    };
    constexpr std::string_view unknown = "no vertex step has the key or role '{}'";
    for (const Name& word : written.exclude) {
      if (is_known(word)) continue;
      problems_.warn(word.where, fmt::format(unknown, word.text),
                     "so this excludes nothing; check its spelling");
    }
    for (const Name& word : written.match) {
      if (is_known(word)) continue;
      problems_.error(
          word.where, fmt::format(unknown, word.text),
          words_.empty() ? "remove it" : suggest(word.text, {words_.begin(), words_.end()}));
      return false;
    }
    const auto is_given = [&](const EdgeEnd& wanted) {
      return std::any_of(resource_.vertices.begin(), resource_.vertices.end(),
                         [&](const auto& vertex) { return can_give(vertex, wanted, step.path); });
    };
    if (is_given(end)) return true;
    if (is_given({.type = end.type})) {
      problems_.error(step.where, fmt::format("this step's filters leave no {}", end.type),
                      "check its roles and its 'match' and 'exclude' keys");
    } else {
      problems_.error(step.where,
                      fmt::format("no vertex step at or below this level gives {}", end.type),
                      fmt::format("add {{vertex: {}}}, or move this step up to where both ends "
                                  "are in reach",
                                  end.type));
    }
    return false;
  }

  void add(DraftEdgeStep edge) {
    const DraftEdgeType& type = schema_.edges[edge.type];
    edge.step.relation = type.type.name;
    if (!edge.on_missing_endpoint) edge.on_missing_endpoint = type.on_missing_endpoint;
    if (edge.on_missing_endpoint) edge.step.on_missing_endpoint = edge.on_missing_endpoint->value;
    problems_.limit(resource_.edges.size() + 1, "edge steps in one resource", edge.where);
    resource_.edges.push_back(std::move(edge));
  }

  std::set<std::size_t> edges_named_by(const std::vector<EdgeReference>& references) {
    std::set<std::size_t> named;
    for (const EdgeReference& reference : references) {
      const std::vector<std::size_t> found = find_edges(schema_, reference, problems_);
      named.insert(found.begin(), found.end());
      if (found.empty()) resource_.is_whole = false;
    }
    return named;
  }

  // Unset if no record can give both ends.
  std::optional<EdgeOrigin> origin_of(const EdgeType& type) const {
    if (!steps_of_.contains(type.source) || !steps_of_.contains(type.target)) return std::nullopt;
    const std::vector<const DraftVertexStep*>& steps = steps_of_.at(type.source);
    if (type.source != type.target || steps.size() > 1 || !steps.front()->path.empty()) {
      return EdgeOrigin::inferred;
    }
    for (const auto& [property, field] : steps.front()->step.from) {
      if (is_key(schema_.vertices[index_of(type.source)].type, property))
        return EdgeOrigin::guessed;
    }
    return std::nullopt;
  }

  DraftSchema& schema_;
  DraftResource& resource_;
  Problems& problems_;
  std::map<VertexTypeId, std::vector<const DraftVertexStep*>> steps_of_;
  std::set<std::string_view> words_;  // The keys and roles in the locations of vertices.
};

}  // namespace

void resolve_edges(Draft& draft, Problems& problems) {
  for (DraftResource& resource : draft.resources) {
    EdgeResolver(draft.schema, resource, problems).resolve_steps();
    // A step that was not understood may have made an edge type from a template.
    if (!resource.is_whole) draft.schema.has_all_made_edges = false;
  }
  for (DraftResource& resource : draft.resources) {
    EdgeResolver(draft.schema, resource, problems).infer();
  }
}

}  // namespace reknit::manifest
