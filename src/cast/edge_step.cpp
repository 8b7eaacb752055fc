#include <fmt/core.h>

#include <algorithm>

#include "cast/caster.h"
#include "core/element.h"
#include "core/limits.h"
#include "core/lists.h"
#include "core/lookup.h"
#include "core/properties.h"
#include "core/values/rules.h"

namespace reknit {

void Caster::run_edge_step(const EdgeProgram& program, std::uint32_t scope) {
  if (has_given_up_) return;
  const std::size_t room = limits::edges_per_record - edges_.size();
  const std::vector<Pairing::Pair>& pairs = pairing_.pair(program, scope, room);
  if (pairs.size() > room) {
    return give_up(
        fmt::format("it makes more than the limit of {} edges", limits::edges_per_record));
  }
  const auto count = static_cast<std::uint32_t>(pairs.size());
  for (std::uint32_t index = 0; index < count; ++index)
    edges_.push_back({&program, pairs[index], index, count});
}

void Caster::add_edges(const PendingEdge& edge) {
  const EdgeProgram* program = edge.program;
  if (program->step.is_fallback && has_joined(*program)) return;
  if (program->step.relation_rule) {
    program = choose_relation(*program, findings_.vertices[edge.ends.source],
                              findings_.vertices[edge.ends.target]);
    if (program == nullptr) return;
  }
  add_edge(*program, edge);
  if (program->has_inverse) add_edge(program[1], edge);
}

bool Caster::has_joined(const EdgeProgram& program) const {
  const std::pair types(program.source_type, program.target_type);
  return is_among(types, joined_);
}

void Caster::add_edge(const EdgeProgram& program, const PendingEdge& edge) {
  if (!program.step.is_fallback && !has_joined(program))
    joined_.emplace_back(program.source_type, program.target_type);
  const bool is_inverse = program.step.part == EdgePart::inverse;
  FoundVertex& tail = findings_.vertices[is_inverse ? edge.ends.target : edge.ends.source];
  FoundVertex& head = findings_.vertices[is_inverse ? edge.ends.source : edge.ends.target];
  const std::string_view source = element_at(tail, program.source, ends_[0]);
  const std::string_view target = element_at(head, program.target, ends_[1]);
  if (source.empty() || target.empty()) return;

  element_.clear();
  begin_element(element_, program.type);
  element_.append(key_of(source)).append(key_of(target));
  if (!put_edge_identity(program, edge)) {
    result_.has_unreadable_key = true;
    return;
  }
  ClaimFlags flags = put_edge_properties(program, edge, source, target);
  if (is_too_large(element_.size() + properties_.size(), location_of(edge)) || is_all_spoiled_)
    flags |= claim::spoiled;

  if (join(program, tail, source)) flags |= claim::needs_source;
  if (join(program, head, target)) flags |= claim::needs_target;
  if (is_lookup(source)) flags |= claim::flags_for(claim::End::source, program.source.on_ambiguous);
  if (is_lookup(target)) flags |= claim::flags_for(claim::End::target, program.target.on_ambiguous);
  if (program.step.on_missing_endpoint == OnMissingEndpoint::reject) flags |= claim::rejects;
  if (program.mirrors_id) flags |= claim::mirrors;
  claims_.add(element_, flags, properties_);
}

bool Caster::put_edge_identity(const EdgeProgram& program, const PendingEdge& edge) {
  const EdgeType& type = schema_[program.type];
  for (const EdgeFeed& feed : program.key_feeds) {
    if (feed.holds_owner_key) {
      if (!put_owner_field(type.property(feed.property), feed, edge_node(feed, edge),
                           location_of(edge)))
        return false;
      continue;
    }
    const Result result = put_edge_value(program, feed, edge, element_);
    if (result == Result::invalid) return false;
    if (result == Result::missing) put_null(element_);
  }
  return true;
}

ClaimFlags Caster::put_edge_properties(const EdgeProgram& program, const PendingEdge& edge,
                                       std::string_view source, std::string_view target) {
  ClaimFlags flags = 0;
  properties_.clear();
  for (const EdgeFeed& feed : program.feeds) {
    const std::size_t start = properties_.size();
    put_property(properties_, feed.property, {});
    if (feed.weight && feed.weight->is_stored &&
        borrow(program, *feed.weight, edge, source, target)) {
      flags |= claim::borrows;
      continue;
    }
    const Result result = put_edge_value(program, feed, edge, properties_);
    if (result != Result::value) properties_.resize(start);
    if (result == Result::invalid) flags |= claim::spoiled;
  }
  return flags;
}

Caster::Result Caster::put_edge_value(const EdgeProgram& program, const EdgeFeed& feed,
                                      const PendingEdge& edge, std::string& out) {
  const EdgeType& type = schema_[program.type];
  const Property& property = type.property(feed.property);
  const Node* node = edge_node(feed, edge);
  const bool is_id = feed.property == type.id;
  // Empty text tells edges apart, though it is no id, and no key for a vertex.
  const bool is_key = is_id || (type.is_key(feed.property) && !is_empty(node));
  const Result result = put(node, property, feed.field, is_key, location_of(edge), out);
  if (result != Result::missing || !(is_id || (property.rules && property.rules->is_required)))
    return result;
  reject(location_of(edge), feed.field.name(), is_id ? "the edge's id is missing" : lacks_required);
  return Result::invalid;
}

// Writes, in place of a value, which stored vertex has it: an end, if just one has the type.
bool Caster::borrow(const EdgeProgram& program, const WeightFeed& weight, const PendingEdge& edge,
                    std::string_view source, std::string_view target) {
  const bool is_source = program.source_type == weight.type;
  std::string_view element = is_source ? source : target;
  if (is_source == (program.target_type == weight.type)) {
    const FoundVertex* giver = giver_of(weight, edge);
    if (giver == nullptr || (giver->is_keyless && !is_source)) return false;
    element = giver->is_keyless ? source : findings_.element(*giver);
  }
  const std::string lender = lender_of(element);
  put_borrowed(properties_, lender, weight.property);
  if (!schema_[program.type].id) claims_.add(lender, claim::awaits);
  return true;
}

// Claims what the edge asks of an end. Returns whether the edge depends on its presence.
bool Caster::join(const EdgeProgram& program, FoundVertex& vertex, std::string_view end) {
  // The owner of an edge's id asks for the ends itself, unless it turns this record away.
  const bool asks = !schema_[program.type].id;
  if (is_lookup(end)) {
    if (asks) claims_.add(end, claim::awaits);
    return true;
  }
  if ((vertex.flags & claim::declares) != 0) return false;
  const std::optional<OnMissingEndpoint> policy = program.step.on_missing_endpoint;
  const bool waits =
      policy ? *policy != OnMissingEndpoint::create : vertex.program->stance == Stance::looks_up;
  if (asks) vertex.flags |= waits ? claim::awaits : claim::creates;
  vertex.is_end = true;
  return waits;
}

std::uint32_t Caster::location_of(const PendingEdge& edge) const {
  return std::max(findings_.vertices[edge.ends.source].location,
                  findings_.vertices[edge.ends.target].location);
}

const Node* Caster::edge_node(const EdgeFeed& feed, const PendingEdge& edge) {
  const FoundVertex* giver = feed.weight ? giver_of(*feed.weight, edge) : nullptr;
  const Node* weight = giver != nullptr ? findings_.node(*giver, feed.weight->property) : nullptr;
  return weight != nullptr ? weight
                           : edge_node(feed, findings_.vertices[edge.ends.source],
                                       findings_.vertices[edge.ends.target]);
}

const Node* Caster::edge_node(const EdgeFeed& feed, const FoundVertex& source,
                              const FoundVertex& target) const {
  const Node* node = feed.on_target ? findings_.node(target, *feed.on_target) : nullptr;
  if (node == nullptr && feed.on_source) node = findings_.node(source, *feed.on_source);
  for (std::uint32_t place : {source.location, target.location}) {
    for (bool is_past_root = false; node == nullptr && !is_past_root;) {
      const Location& location = findings_.locations[place];
      if (location.feeds_edges) node = feed.field.in(findings_.view(place));
      is_past_root = place == 0;
      place = location.parent;
    }
  }
  return node;
}

bool Caster::put_owner_field(const Property& property, const EdgeFeed& feed, const Node* node,
                             std::uint32_t location) {
  if (!own_vertex_) return false;
  const FoundVertex& own = findings_.vertices[*own_vertex_];
  const VertexType& own_type = schema_[own.program->type];
  const std::size_t start = element_.size();
  const Node* own_key = findings_.node(own, own_type.key[0]);
  if (put(own_key, property, feed.field, true, location, element_) != Result::value) return false;

  const std::size_t end = element_.size();
  const Result result = put(node, property, feed.field, true, location, element_);
  const std::string_view bytes = element_;
  const bool agrees =
      result == Result::missing || bytes.substr(start, end - start) == bytes.substr(end);
  element_.resize(end);
  if (!agrees) {
    reject(location, feed.field.name(),
           fmt::format("an owner_field must hold the key of the record's own {}",
                       own_type.manifest_name()),
           node);
  }
  return agrees;
}

}  // namespace reknit
