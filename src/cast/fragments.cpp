// What the vertex steps of a level gather, before it becomes vertices.

#include <algorithm>
#include <utility>

#include "cast/caster.h"
#include "core/lists.h"
#include "core/values/compare.h"
#include "core/values/rules.h"

namespace reknit {

void Caster::run_vertex_steps(const LevelProgram& level, std::uint32_t location) {
  fragments_.clear();
  View view = findings_.view(location);
  view.shows_consumed = false;
  for (const VertexProgram& program : level.vertices) {
    if (is_routed_away(program, view)) continue;
    const std::uint32_t place = location_of(program, location);
    if (view.overlays.empty()) {
      gather_fields(program, view, place, true);
    } else {
      const std::size_t first = fragments_.size();
      gather_with_results(program, view, location, place);
      join_fragments(first, true);
    }
  }
  if (level.repeats_a_vertex) join_fragments(0, false);
  for (const Fragment& fragment : fragments_) {
    if (!fragment.is_joined) add_vertex(fragment);
  }
}

bool Caster::is_routed_away(const VertexProgram& program, const View& view) {
  if (!program.is_routed()) return false;
  const Node* type = program.type_field.in(view);
  if (type == nullptr) return true;
  const std::vector<std::string>& values = program.type_values;
  return !is_among(name_in(*type), values);
}

Caster::Fragment& Caster::add_fragment(const VertexProgram& program, std::uint32_t location) {
  const auto first_node = static_cast<std::uint32_t>(findings_.nodes.size());
  findings_.nodes.resize(first_node + program.property_count);
  return fragments_.emplace_back(Fragment{&program, location, first_node});
}

// Takes what `from` maps, and with it the fields that have the names of other properties.
void Caster::gather_fields(const VertexProgram& program, const View& view, std::uint32_t location,
                           bool takes_unmapped) {
  const Fragment whole = add_fragment(program, location);
  const Feed* listed = nullptr;
  for (const Feed& feed : program.feeds) {
    if (!feed.is_mapped && !takes_unmapped) continue;
    const Node* node = node_of(whole, feed.property) = feed.field.in(view);
    if (node != nullptr && node->kind == NodeKind::list && feed.is_mapped && feed.identifies) {
      listed = &feed;
    }
  }
  if (listed == nullptr) return;

  // A list in a mapped key gives a fragment for each item. Unmapped properties join the last.
  fragments_.pop_back();
  const std::size_t first = fragments_.size();
  for (const Node& item : Children(*node_of(whole, listed->property))) {
    if (item.kind == NodeKind::null) continue;
    Fragment& fragment = add_fragment(program, location);
    fragment.is_item = true;
    for (const Feed& feed : program.feeds) {
      if (feed.is_mapped || feed.identifies) {
        node_of(fragment, feed.property) = &feed == listed ? &item : node_of(whole, feed.property);
      }
    }
  }
  if (fragments_.size() == first) return;
  node_of(whole, listed->property) = node_of(fragments_.back(), listed->property);
  fragments_.back().first_node = whole.first_node;
}

void Caster::gather_with_results(const VertexProgram& program, const View& view,
                                 std::uint32_t level_location, std::uint32_t location) {
  const std::size_t first = fragments_.size();
  gather_fields(program, view, location, false);
  const std::size_t first_result = fragments_.size();
  const Location& level = findings_.locations[level_location];
  for (std::uint32_t at = level.overlays_begin, result = level.overlays_end;
       at < level.overlays_end; ++at) {
    Overlay& overlay = findings_.overlays[at];
    if (overlay.is_consumed || overlay.value == nullptr || overlay.value->kind == NodeKind::null) {
      continue;
    }
    const auto feed =
        std::find_if(program.result_feeds.begin(), program.result_feeds.end(),
                     [&](const Feed& other) { return other.field.name() == overlay.name; });
    if (feed == program.result_feeds.end()) continue;
    if (std::exchange(result, overlay.result) != overlay.result) add_fragment(program, location);
    node_of(fragments_.back(), feed->property) = overlay.value;
    overlay.is_consumed = true;
  }

  // The view gives what no fragment has. That includes those that a filter is about to drop.
  const Fragment rest = add_fragment(program, location);
  const std::span<Fragment> given(fragments_.data() + first, fragments_.size() - 1 - first);
  for (const Feed& feed : program.feeds) {
    const auto has_it = [&](const Fragment& other) {
      return node_of(other, feed.property) != nullptr;
    };
    if (!feed.is_mapped && std::none_of(given.begin(), given.end(), has_it)) {
      node_of(rest, feed.property) = feed.field.in(view);
    }
  }
  bool has_dropped = false;
  for (Fragment& fragment : given.subspan(first_result - first)) {
    fragment.is_joined = !passes_filter(program.filter, program.type, fragment.first_node);
    has_dropped = has_dropped || (fragment.is_joined && has_key(fragment));
  }
  if (has_dropped && program.gives_owner_key) may_lack_owner_ = true;
  complete_keys(first, has_dropped);
}

// A fragment with a part of a key takes the other parts from the last fragment that has them.
// After a keyed one was dropped, what is left of its vertex goes too.
void Caster::complete_keys(std::size_t first, bool has_dropped) {
  const std::span<Fragment> step(fragments_.data() + first, fragments_.size() - first);
  const auto is_keyed = [&](const Fragment& other) { return !other.is_joined && has_key(other); };
  if (has_dropped && std::none_of(step.begin(), step.end() - 1, is_keyed)) {
    fragments_.resize(first);
    return;
  }
  for (const PropertyId id : step.front().program->identifying) {
    const Node* last = nullptr;
    for (const Fragment& fragment : step) {
      if (!fragment.is_joined && node_of(fragment, id) != nullptr) last = node_of(fragment, id);
    }
    for (const Fragment& fragment : step) {
      if (is_keyed(fragment) && node_of(fragment, id) == nullptr) node_of(fragment, id) = last;
    }
  }
}

bool Caster::has_key(const Fragment& fragment) {
  const std::vector<PropertyId>& ids = fragment.program->identifying;
  return std::any_of(ids.begin(), ids.end(),
                     [&](PropertyId id) { return !is_empty(node_of(fragment, id)); });
}

bool Caster::has_same_key(const Fragment& left, const Fragment& right) {
  const std::vector<PropertyId>& ids = left.program->identifying;
  return std::all_of(ids.begin(), ids.end(), [&](PropertyId id) {
    const Node* one = node_of(left, id);
    const Node* other = node_of(right, id);
    return one == other || (one != nullptr && other != nullptr && one->kind == other->kind &&
                            are_equal(*one, *other));
  });
}

// A fragment joins an earlier one with its key. A keyless one joins the keyed one before it, or
// else the first; where none is keyed, those of one step still become one.
void Caster::join_fragments(std::size_t first, bool is_one_step) {
  for (std::size_t index = first; index < fragments_.size(); ++index) {
    Fragment& fragment = fragments_[index];
    if (fragment.is_joined || fragment.is_item) continue;
    const VertexProgram& program = *fragment.program;
    const bool is_keyed = has_key(fragment);
    const bool stands_apart =
        !program.gives_values() || program.gives_owner_key || (!is_keyed && program.insists_on_key);
    if (!is_one_step && stands_apart) continue;

    Fragment* keyed = nullptr;
    Fragment* keyless = nullptr;
    for (std::size_t at = first; at < (is_keyed ? index : fragments_.size()); ++at) {
      Fragment& other = fragments_[at];
      if (other.is_joined || at == index || other.location != fragment.location ||
          other.program->type != program.type || other.program->stance != program.stance) {
        continue;
      }
      if (!has_key(other)) {
        if (at < index && (is_one_step || program.identifying.empty())) keyless = &other;
      } else if (is_keyed ? has_same_key(other, fragment) : at < index || keyed == nullptr) {
        keyed = &other;
      }
    }
    Fragment* const host = keyed != nullptr || is_keyed ? keyed : keyless;
    if (host != nullptr) join_fragment(*host, fragment, is_keyed);
  }
}

void Caster::join_fragment(const Fragment& host, Fragment& fragment, bool is_keyed) {
  const VertexType& type = schema_[host.program->type];
  for (std::uint32_t id = 0; id < host.program->property_count; ++id) {
    const Node* node = findings_.nodes[fragment.first_node + id];
    const Node*& held = findings_.nodes[host.first_node + id];
    if (node == nullptr) continue;
    const ValueRules* rules = type.properties[id].rules.get();
    if (held != nullptr && rules != nullptr && rules->is_union) {
      arena_.open(NodeKind::list);
      for (const Node* list : {held, node}) {
        for (const Node& item : Children::or_itself(*list)) arena_.add(item);
      }
      held = arena_.finish();
    } else if (held == nullptr ||
               (&host < &fragment && (is_keyed || !is_empty(node) || is_empty(held)))) {
      held = node;
    }
  }
  fragment.is_joined = true;
}

// A filter sees text as the number or the boolean that its property declares it to be.
bool Caster::passes_filter(const Filter& filter, VertexTypeId type_id, std::uint32_t first_node) {
  const VertexType& type = schema_[type_id];
  return passes(filter, [&](const std::string& field) -> const Node& {
    const std::optional<PropertyId> id = type.find_declared(field);
    const Node* node = id ? findings_.nodes[first_node + index_of(*id)] : nullptr;
    if (node == nullptr) return Literal::null_node;
    const PropertyType declared = type.property(*id).type;
    if (node->kind != NodeKind::text || declared == PropertyType::untyped) return *node;
    const Value* value = converted(*node, type.property(*id));
    if (value == nullptr) return *node;
    switch (value->kind) {
      case ValueKind::null:
        return Literal::null_node;
      case ValueKind::boolean:
      case ValueKind::integer:
        return *arena_.integer(value->integer);
      case ValueKind::real:
        return *arena_.real(value->real);
      case ValueKind::list:
        return *node;
      default:
        return *arena_.text(value->text);
    }
  });
}

}  // namespace reknit
