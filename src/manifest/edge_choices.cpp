#include "manifest/edge_choices.h"

#include <fmt/core.h>

#include <algorithm>

#include "manifest/edge_lookup.h"

namespace reknit::manifest {
namespace {

class Chooser {
 public:
  Chooser(DraftSchema& schema, const WrittenEdgeStep& step, VertexTypeId source,
          VertexTypeId target, Problems& problems)
      : schema_(schema), step_(step), source_(source), target_(target), problems_(problems) {}

  EdgeChoices choose() {
    if (!(step_.relation_rule ? choose_by_rule() : choose_one())) return {};
    for (EdgeChoices::Choice& choice : found_.choices) {
      add_properties(schema_.edges[choice.type].type);
      if (step_.emit_inverse) choice.inverse = inverse_of(choice.type);
      if (choice.inverse) add_properties(schema_.edges[*choice.inverse].type);
    }
    return std::move(found_);
  }

 private:
  EdgeReference reference(const Name& relation) const {
    return {source_, target_, relation, {}, step_.where};
  }

  std::vector<std::size_t> declared() const {
    std::vector<std::size_t> edges = schema_.edges_between(source_, target_);
    std::erase_if(edges, [&](std::size_t edge) { return !schema_.edges[edge].is_declared; });
    return edges;
  }

  bool add(std::optional<std::size_t> type) {
    const auto is_same = [&](const EdgeChoices::Choice& choice) { return choice.type == type; };
    if (type && std::none_of(found_.choices.begin(), found_.choices.end(), is_same))
      found_.choices.push_back({*type});
    return type.has_value();
  }

  // Between roles, a relation that one pair of types lacks may be there for another.
  bool add_named(const Name& relation) {
    if (add(find_or_make_edge(schema_, reference(relation), problems_))) return true;
    if (step_.has_role() && step_.relation_rule && !declared().empty()) return true;
    report_undeclared(schema_, reference(relation), problems_);
    return false;
  }

  bool choose_one() {
    if (step_.relation || declared().empty()) return add_named(step_.relation);
    return add(only_edge(schema_, declared(), step_.where, problems_));
  }

  bool choose_by_rule() {
    const RelationRule& rule = *step_.relation_rule;
    const std::vector<std::size_t> between = declared();
    if (between.empty()) {
      report_undeclared(schema_, reference({}), problems_);
      return false;
    }
    if (!rule.map_only) found_.open = template_between(schema_, source_, target_);
    if (!rule.field.empty() && !rule.map_only && !found_.open && !step_.has_role()) {
      problems_.error(step_.where,
                      fmt::format("'relation_field' can name any relation from {} to {}, and the "
                                  "schema admits only some",
                                  schema_.name_of(source_), schema_.name_of(target_)),
                      "declare that edge once with no 'relation', or list the values in "
                      "'relation_map' and set 'relation_map_only'");
      return false;
    }

    bool is_sound = !step_.relation || add_named(step_.relation);
    for (const Name& relation : step_.mapped_relations) is_sound = add_named(relation) && is_sound;
    found_.fallback = step_.relation.text;
    if (rule.map_only) return is_sound;

    for (const std::size_t edge : between) add(edge);
    if (!step_.relation && (found_.open || (between.size() == 1 && !step_.has_role()))) {
      found_.fallback = schema_.edges[found_.open.value_or(between[0])].type.name;
    }
    if (!found_.open) return is_sound;
    schema_.edges[*found_.open].type.is_open = true;
    if (step_.emit_inverse) {
      for (const auto& [relation, inverse] : schema_.inverses) add_named({relation, step_.where});
    }
    return is_sound;
  }

  // If the schema does not declare it, it is the mirror image of the edge type.
  std::optional<std::size_t> inverse_of(std::size_t edge) {
    const auto inverse = schema_.inverses.find(schema_.edges[edge].type.name);
    if (inverse == schema_.inverses.end()) return std::nullopt;
    const EdgeReference wanted{target_, source_, {inverse->second}, {}, step_.where};
    if (const auto declared = find_or_make_edge(schema_, wanted, problems_)) return declared;
    return make_edge(schema_, schema_.edges[edge], wanted, problems_);
  }

  void add_properties(EdgeType& type) {
    const auto add_if_new = [&](const DraftProperty& added) {
      const std::optional<PropertyId> id = type.find_property(added.property.name);
      if (!id) type.properties.push_back(added.property);
      problems_.limit(type.properties.size(), "properties in one type", added.where);
      return id;
    };
    for (const DraftProperty& added : step_.properties) {
      const std::optional<PropertyId> id = add_if_new(added);
      const Property& wanted = added.property;
      if (!id || wanted == Property{wanted.name} || is_alike(wanted, type.property(*id))) continue;
      const bool has_other_type = wanted.type != type.property(*id).type ||
                                  wanted.item_type != type.property(*id).item_type;
      problems_.error(
          added.where,
          fmt::format("'{}' of {} has {} elsewhere", wanted.name, schema_.describe(type),
                      has_other_type ? "another type" : "other rules"),
          "give its type once, on the edge type in the schema");
    }
    for (const DraftProperty& added : step_.weight_properties) {
      const std::optional<PropertyId> id = add_if_new(added);
      if (id && added.property.is_sensitive) type.properties[index_of(*id)].is_sensitive = true;
    }
  }

  DraftSchema& schema_;
  const WrittenEdgeStep& step_;
  VertexTypeId source_;
  VertexTypeId target_;
  Problems& problems_;
  EdgeChoices found_;
};

}  // namespace

bool admits(const WrittenEdgeStep& step, const DraftEdgeType& edge) {
  const auto is_named = [&](const Name& relation) { return relation.text == edge.type.name; };
  if (edge.is_template || is_named(step.relation)) return true;
  if (!step.relation_rule) return !step.relation && edge.is_declared;
  return edge.is_declared &&
         (!step.relation_rule->map_only ||
          std::any_of(step.mapped_relations.begin(), step.mapped_relations.end(), is_named));
}

EdgeChoices choose_edges(DraftSchema& schema, const WrittenEdgeStep& step, VertexTypeId source,
                         VertexTypeId target, Problems& problems) {
  return Chooser(schema, step, source, target, problems).choose();
}

void share_open_properties(DraftSchema& schema) {
  for (const DraftEdgeType& open : schema.edges) {
    if (!open.type.is_open) continue;
    for (const std::size_t index : schema.edges_between(open.type.source, open.type.target)) {
      DraftEdgeType& made = schema.edges[index];
      for (const Property& property : open.type.properties) {
        if (!made.is_declared && !made.type.find_property(property.name))
          made.type.properties.push_back(property);
      }
    }
  }
}

}  // namespace reknit::manifest
