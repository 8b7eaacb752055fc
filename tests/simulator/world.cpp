#include "world.h"

#include <algorithm>

namespace reknit::simulator {
namespace {

void draw_manner(Tie& tie, Dice& dice) {
  using enum OnMissing;
  tie.far_end = dice.among({FarEnd::declared, FarEnd::with_values, FarEnd::looked_up});
  tie.on_missing = dice.among({by_default, by_default, create, defer, reject});
}

void draw_owning(Mapping& mapping, Dice& dice) {
  using enum Owning;
  mapping.owning = dice.among({elements, by_id, by_batch, exclusive});
  mapping.is_ordered = (mapping.owning == by_id || mapping.owning == by_batch) && dice.percent(40);
}

Mapping draw_mapping(const World& world, int source, Dice& dice) {
  Mapping mapping{.source = source,
                  .name = "r" + std::to_string(source),
                  .vertex = dice.below(world.vertices.size()),
                  .is_mapped = dice.percent(90)};
  draw_owning(mapping, dice);
  for (int edge = 0; edge < std::ssize(world.edges); ++edge) {
    const EdgeKind& kind = world.edges[edge];
    const bool is_outgoing = kind.source == mapping.vertex;
    if ((!is_outgoing && kind.target != mapping.vertex) || dice.percent(20)) continue;
    Tie tie{edge, is_outgoing ? kind.target : kind.source, is_outgoing};
    tie.is_mapped = dice.percent(90);
    draw_manner(tie, dice);
    mapping.ties.push_back(tie);
  }
  return mapping;
}

template <typename Test>
bool any_mapping(const World& world, const Test& test) {
  return std::ranges::any_of(
      world.mappings, [&](const Mapping& mapping) { return mapping.is_mapped && test(mapping); });
}

template <typename Test>
bool any_tie(const Mapping& mapping, const Test& test) {
  return std::ranges::any_of(mapping.ties,
                             [&](const Tie& tie) { return tie.is_mapped && test(tie); });
}

bool is_sound_tie(const World& world, const Mapping& mapping, const Tie& tie) {
  const bool is_exclusive = mapping.owning == Owning::exclusive;
  const bool has_rival = any_mapping(world, [&](const Mapping& other) {
    return &other != &mapping && any_tie(other, [&](auto& its) { return its.edge == tie.edge; });
  });
  const bool is_far_written =
      any_mapping(world, [&](const Mapping& other) { return other.vertex == tie.far_vertex; });
  // An edge step can exclude only one list from its near end.
  const bool is_second_loop = any_tie(mapping, [&](const Tie& other) {
    return &other != &tie && other.far_vertex == mapping.vertex && tie.far_vertex == mapping.vertex;
  });
  if (is_exclusive && tie.far_end == FarEnd::with_values && world.is_owned(tie.far_vertex))
    return false;
  return !(is_exclusive && has_rival) && !is_second_loop &&
         (is_far_written || (!tie.waits() && tie.far_end != FarEnd::looked_up));
}

void edit_once(World& world, Dice& dice) {
  VertexKind& vertex = world.vertices[dice.below(world.vertices.size())];
  EdgeKind& edge = world.edges[dice.below(world.edges.size())];
  Mapping& mapping = world.mappings[dice.below(world.mappings.size())];
  Tie unused;
  Tie& tie = mapping.ties.empty() ? unused : mapping.ties[dice.below(mapping.ties.size())];
  const int choice = dice.below(15);
  if (choice < 8) {
    bool* const flag =
        dice.among({&vertex.has_number, &vertex.has_number, &edge.has_word, &tie.is_mapped,
                    &tie.is_mapped, &tie.is_mapped, &mapping.is_mapped, &vertex.is_unique});
    *flag = !*flag;
  }
  if (choice == 8) draw_manner(tie, dice);
  if (choice == 9) mapping.name += "x";
  if (choice == 10) std::swap(mapping, world.mappings.front());
  if (choice == 11) draw_owning(mapping, dice);
  if (choice == 12) edge.has_identity = !edge.has_identity;
  if (choice > 12) vertex.has_text_key = !vertex.has_text_key;
}

// Without what owners may take up one by one, as they are read. An upsert goes by the rivals that
// the manifest gives it at the time, as the manual says, and the model does not know of those.
World without_gradual_parts(World world, bool has_upserts) {
  for (VertexKind& vertex : world.vertices) vertex.has_number = true;
  for (EdgeKind& edge : world.edges) edge.has_word = true;
  for (Mapping& mapping : world.mappings) {
    for (Tie& tie : mapping.ties) tie.is_mapped = tie.is_mapped || !has_upserts;
  }
  return world;
}

std::string identities_of(const World& world) {
  std::string identities(world.mappings.size(), ' ');
  for (const Mapping& mapping : world.mappings)
    identities[mapping.source] = static_cast<char>(mapping.owning);
  for (const VertexKind& vertex : world.vertices) identities += vertex.has_text_key ? 'y' : 'n';
  for (const EdgeKind& edge : world.edges) identities += edge.has_identity ? 'y' : 'n';
  return identities;
}

}  // namespace

bool Tie::waits() const {
  return on_missing == OnMissing::by_default ? far_end == FarEnd::looked_up
                                             : on_missing != OnMissing::create;
}

bool Mapping::can_sync() const {
  if (owning != Owning::exclusive) return owning != Owning::elements;
  return !any_tie(*this, [](const Tie& tie) { return tie.far_end == FarEnd::with_values; });
}

bool World::has_vertex(int vertex) const {
  return any_mapping(*this, [&](const Mapping& mapping) {
    return mapping.vertex == vertex ||
           any_tie(mapping, [&](const Tie& tie) { return tie.far_vertex == vertex; });
  });
}

bool World::is_owned(int vertex) const {
  return any_mapping(*this, [&](const Mapping& mapping) {
    return mapping.vertex == vertex && mapping.owning == Owning::exclusive;
  });
}

bool World::is_sound() const {
  const auto is_unsound = [&](const Mapping& mapping) {
    const bool is_owned_twice = any_mapping(*this, [&](const Mapping& other) {
      return &other != &mapping && other.vertex == mapping.vertex &&
             other.owning == Owning::exclusive && mapping.owning == Owning::exclusive;
    });
    return is_owned_twice ||
           any_tie(mapping, [&](const Tie& tie) { return !is_sound_tie(*this, mapping, tie); });
  };
  return any_mapping(*this, [](const Mapping&) { return true; }) && !any_mapping(*this, is_unsound);
}

World draw_world(Dice& dice) {
  const int vertices = dice.between(1, 3);
  const int edges = dice.between(1, 3);
  const int mappings = dice.among({1, 2, 2, 3, 3});
  while (true) {
    World world;
    while (std::ssize(world.vertices) < vertices)
      world.vertices.push_back({dice.percent(50), dice.percent(25), dice.percent(90)});
    while (std::ssize(world.edges) < edges) {
      world.edges.push_back(
          {dice.below(vertices), dice.below(vertices), dice.percent(30), dice.percent(90)});
    }
    for (int source = 0; source < mappings; ++source)
      world.mappings.push_back(draw_mapping(world, source, dice));
    if (world.is_sound()) return world;
  }
}

World edited(const World& world, Dice& dice) {
  while (true) {
    World next = world;
    edit_once(next, dice);
    if (dice.percent(20)) edit_once(next, dice);
    if (next.is_sound() && next != world) return next;
  }
}

EditNeeds needs_of_edit(const World& before, const World& after, bool has_upserts) {
  if (identities_of(before) != identities_of(after)) return EditNeeds::rebuild;
  return without_gradual_parts(before, has_upserts) == without_gradual_parts(after, has_upserts)
             ? EditNeeds::nothing
             : EditNeeds::load;
}

}  // namespace reknit::simulator
