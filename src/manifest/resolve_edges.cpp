#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "manifest/edge_choices.h"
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
      const EdgeType& type = schema_.edges[edge.type].type;
      joined.emplace(type.source, type.target);
      if (edge.step.part == EdgePart::inverse) except.insert(edge.type);
    }
    for (std::size_t index = 0; index < schema_.edges.size(); ++index) {
      const EdgeType& type = schema_.edges[index].type;
      if (except.contains(index) || !schema_.edges[index].is_declared) continue;
      if (only.empty() ? is_named(type) : !only.contains(index)) continue;
      const bool is_fallback = joined.contains({type.source, type.target});
      if (is_fallback && is_always_joined(type)) continue;
      if (const std::optional<EdgeOrigin> origin = origin_of(type)) {
        add({.step = {.source = end_of({}, type.source, {}),
                      .target = end_of({}, type.target, {}),
                      .is_fallback = is_fallback},
             .type = index,
             .origin = is_fallback ? EdgeOrigin::guessed : *origin,
             .where = resource_.where});
      }
    }
  }

 private:
  // Whether an edge step names both of its types.
  bool is_named(const EdgeType& type) const {
    return std::any_of(resource_.written_edges.begin(), resource_.written_edges.end(),
                       [&](const WrittenEdgeStep& step) {
                         return step.source.type == type.source && step.target.type == type.target;
                       });
  }

  // Whether only two vertex steps can give its ends, and an edge step joins whatever they give.
  bool is_always_joined(const EdgeType& type) const {
    std::vector<const DraftVertexStep*> steps;
    for (const DraftVertexStep& vertex : resource_.vertices) {
      if (vertex.type == type.source || vertex.type == type.target) steps.push_back(&vertex);
    }
    const auto joins_them = [&](const DraftEdgeStep& edge) {
      const auto leads = [&](const DraftVertexStep* from, const DraftVertexStep* to) {
        return can_give(*from, edge.step.source, edge.path) &&
               can_give(*to, edge.step.target, edge.path);
      };
      const bool takes_any = !edge.step.relation_rule || edge.step.is_open;
      return edge.origin == EdgeOrigin::step && takes_any &&
             edge.step.source.type == schema_.name_of(type.source) &&
             (leads(steps[0], steps[1]) || leads(steps[1], steps[0]));
    };
    return steps.size() == 2 &&
           std::any_of(resource_.edges.begin(), resource_.edges.end(), joins_them);
  }

  bool resolve_step(const WrittenEdgeStep& written) {
    const std::set<VertexTypeId> sources = types_of(written.source, written.path);
    const std::set<VertexTypeId> targets = types_of(written.target, written.path);
    if (sources.empty() || targets.empty()) return false;

    // A role may stand for several types, of which only some pairs are declared.
    std::set<TypePair> pairs;
    for (const DraftEdgeType& edge : schema_.edges) {
      if (sources.contains(edge.type.source) && targets.contains(edge.type.target) &&
          admits(written, edge)) {
        pairs.emplace(edge.type.source, edge.type.target);
      }
    }
    if (pairs.empty()) pairs.emplace(*sources.begin(), *targets.begin());

    bool is_resolved = true;
    bool has_inverse = false;
    for (const auto& [source, target] : pairs) {
      const EdgeChoices found = choose_edges(schema_, written, source, target, problems_);
      EdgeStep step{end_of(written.source, source, written.on_ambiguous),
                    end_of(written.target, target, written.on_ambiguous)};
      check_end(written, written.source, step.source);
      check_end(written, written.target, step.target);
      if (found.choices.empty() && written.relation_rule && written.has_role() &&
          !schema_.edges_between(source, target).empty()) {
        problems_.error(written.where,
                        "the schema has none of the relations that this step can name",
                        "declare those of its 'relation_map' under 'edge_config'");
      }
      if (found.choices.empty()) {
        is_resolved = false;
        continue;
      }
      add_run(written, std::move(step), found);
      for (const EdgeChoices::Choice& choice : found.choices)
        has_inverse = has_inverse || choice.inverse;
    }
    if (written.emit_inverse && is_resolved && !has_inverse && schema_.has_all_edges) {
      problems_.error(*written.emit_inverse, "this step's relation has no inverse",
                      "add {relation: R, inverse: S} to the 'inverses' of 'edge_config'");
    }
    check_weight_types(written, resource_, problems_);
    return is_resolved;
  }

  void add_run(const WrittenEdgeStep& written, EdgeStep step, const EdgeChoices& found) {
    step.pairs_all = written.pairs_all;
    step.weights = written.weights;
    step.relation_rule = written.relation_rule;
    if (step.relation_rule) step.relation_rule->fallback = found.fallback;
    for (const auto& [type, inverse] : found.choices) {
      DraftEdgeStep edge{step,         type,         EdgeOrigin::step, written.on_missing_endpoint,
                         written.path, written.where};
      edge.step.is_open = type == found.open;
      add(edge);
      step.part = EdgePart::choice;
      if (!inverse) continue;
      const EdgeType& mirrored = schema_.edges[type].type;
      if (mirrored.id && !shares_ids(mirrored, schema_.edges[*inverse].type)) {
        problems_.error(*written.emit_inverse,
                        "this edge has an id, and its inverse must have the same",
                        fmt::format("give the inverse's edge type 'id: {}'",
                                    mirrored.property(*mirrored.id).name));
      }
      // It comes and goes with the edge that it mirrors.
      edge.on_missing_endpoint = resource_.edges.back().on_missing_endpoint;
      edge.type = *inverse;
      edge.step.part = EdgePart::inverse;
      edge.step.is_open = false;
      std::swap(edge.step.source, edge.step.target);
      add(std::move(edge));
    }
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

  EdgeEnd end_of(const WrittenEnd& end, VertexTypeId type, std::optional<OnAmbiguous> rule) const {
    return {
        schema_.name_of(type),
        texts_of(end.match),
        texts_of(end.exclude),
        end.role.text,
        read_found_by(end.found_by, schema_, type, problems_),
        rule.value_or(schema_.vertices[index_of(type)].on_ambiguous.value_or(OnAmbiguous::all))};
  }

  // GraFlo accepts a step that can join nothing, so it is no error.
  void check_end(const WrittenEdgeStep& step, const WrittenEnd& written, const EdgeEnd& end) {
    if (!resource_.is_whole) return;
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
      problems_.warn(
          word.where, fmt::format(unknown, word.text),
          words_.empty() ? "remove it" : suggest(word.text, {words_.begin(), words_.end()}));
      return;
    }
    const auto is_given = [&](const EdgeEnd& wanted) {
      return std::any_of(resource_.vertices.begin(), resource_.vertices.end(),
                         [&](const auto& vertex) { return can_give(vertex, wanted, step.path); });
    };
    if (is_given(end)) return;
    if (is_given({.type = end.type})) {
      problems_.warn(step.where, fmt::format("this step's filters leave no {}", end.type),
                     "check its roles and its 'match' and 'exclude' keys");
    } else {
      problems_.warn(step.where,
                     fmt::format("no vertex step at or below this level gives {}", end.type),
                     fmt::format("add {{vertex: {}}}, or move this step up to where both ends "
                                 "are in reach",
                                 end.type));
    }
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
    if (type.source != type.target) {
      const std::vector<const DraftVertexStep*>& others = steps_of_.at(type.target);
      // One router on the record itself gives one type at a time.
      const bool is_one_router = steps.size() == 1 && others.size() == 1 &&
                                 !steps[0]->step.type_field.empty() && steps[0]->path.empty() &&
                                 steps[0]->where == others[0]->where;
      return is_one_router ? std::nullopt : std::optional(EdgeOrigin::inferred);
    }
    if (steps.size() > 1 || !steps.front()->path.empty()) return EdgeOrigin::inferred;
    for (const std::string& key : identifying_names(schema_.vertices[index_of(type.source)])) {
      if (writers_of(key, *steps.front(), resource_).size() > 1) return EdgeOrigin::inferred;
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
