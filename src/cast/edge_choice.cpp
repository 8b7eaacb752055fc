// What a record decides about an edge beyond its ends: its relation, and its weights.

#include <algorithm>
#include <utility>

#include "cast/caster.h"
#include "core/limits.h"

namespace reknit {

// Empty if the record names none.
std::string_view Caster::named_relation(const EdgeProgram& first, const FoundVertex& source,
                                        const FoundVertex& target) {
  if (!first.step.relation_rule->field.empty()) {
    const Node* node = edge_node(first.relation_feed, source, target);
    return node != nullptr ? name_in(*node) : std::string_view();
  }
  const auto keyed = [&](const FoundVertex& end) -> const Location& {
    const Location& place = findings_.locations[end.location];
    return place.is_role ? findings_.locations[place.parent] : place;
  };
  const Location& deeper =
      keyed(source).depth > keyed(target).depth ? keyed(source) : keyed(target);
  std::string& name = arena_.buffer().append(deeper.name);
  std::replace(name.begin(), name.end(), '-', '_');
  return arena_.keep(name);
}

// Null if there is to be no edge.
const EdgeProgram* Caster::choose_relation(const EdgeProgram& first, const FoundVertex& source,
                                           const FoundVertex& target) {
  const RelationRule& rule = *first.step.relation_rule;
  std::string_view name = named_relation(first, source, target);
  const auto mapped = std::find_if(rule.map.begin(), rule.map.end(),
                                   [&](const auto& pair) { return pair.first == name; });
  if (mapped != rule.map.end()) {
    name = mapped->second;
  } else if (name.empty()) {
    name = rule.fallback;
  } else if (rule.map_only) {
    return nullptr;
  }
  if (name.empty()) return nullptr;

  const EdgeProgram* open = nullptr;
  for (const EdgeProgram& choice : std::span(&first, first.run_size)) {
    if (choice.step.part == EdgePart::inverse) continue;
    if (choice.step.relation == name) return &choice;
    if (choice.step.is_open) open = &choice;
  }
  if (open == nullptr) {
    notice(first.undeclared_relation);
    return nullptr;
  }
  const EdgeProgram* made = made_for(*open, name);
  if (made == nullptr) {
    const Node shown{.kind = NodeKind::text, .text = name};
    spoil(std::max(source.location, target.location), rule.field,
          "the target cannot hold this as the name of a relation; rename it with `relation_map`",
          &shown);
  }
  return made;
}

const EdgeProgram* Caster::made_for(const EdgeProgram& open, std::string_view name) {
  auto& known = made_programs_[&open];
  auto found = known.find(name);
  if (found == known.end()) {
    const std::optional<EdgeTypeId> type = relations_.find_or_add(open.type, name, schema_);
    if (!type && known.size() >= 2 * limits::edge_types) return nullptr;
    found =
        known.emplace(name, type ? std::optional(compile(open.step, *type, schema_)) : std::nullopt)
            .first;
  }
  return found->second ? &*found->second : nullptr;
}

// The type's vertices at its first, shallowest location give their values by position, if there is
// one for each pair of the step, and else the first gives its own to all.
const FoundVertex* Caster::giver_of(const WeightFeed& weight, const PendingEdge& edge) {
  if (std::exchange(weight.record, record_number_) != record_number_) {
    weight.givers.clear();
    const Location* chosen = nullptr;
    for (const FoundVertex& vertex : findings_.vertices) {
      if (vertex.program->type != weight.type) continue;
      const Location* place = &findings_.locations[vertex.location];
      if (chosen == nullptr || place->depth < chosen->depth) {
        chosen = place;
        weight.givers.clear();
      }
      if (place == chosen && passes_filter(weight.filter, weight.type, vertex.first_node)) {
        weight.givers.push_back(&vertex);
      }
    }
  }
  if (weight.givers.empty()) return nullptr;
  return weight.givers[weight.givers.size() == edge.pair_count ? edge.pair_index : 0];
}

}  // namespace reknit
