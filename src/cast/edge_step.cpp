#include <fmt/core.h>

#include "cast/caster.h"
#include "core/element.h"
#include "core/limits.h"
#include "core/properties.h"
#include "core/values/rules.h"

namespace reknit {
namespace {

// Notes on the vertex what the edge asks of it. Returns whether the edge depends on its presence.
bool join(FoundVertex& end, std::optional<OnMissingEndpoint> policy) {
  if ((end.flags & claim::declares) != 0) return false;
  const bool waits =
      policy ? *policy != OnMissingEndpoint::create : end.program->stance == Stance::looks_up;
  end.flags |= waits ? claim::awaits : claim::creates;
  return waits;
}

}  // namespace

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
  if (program->step.relation_rule) {
    program = choose_relation(*program, findings_.vertices[edge.ends.source],
                              findings_.vertices[edge.ends.target]);
    if (program == nullptr) return;
  }
  add_edge(*program, edge);
  if (program->has_inverse) add_edge(program[1], edge);
}

void Caster::add_edge(const EdgeProgram& program, const PendingEdge& edge) {
  const EdgeType& type = schema_[program.type];
  FoundVertex& source = findings_.vertices[edge.ends.source];
  FoundVertex& target = findings_.vertices[edge.ends.target];
  const bool is_inverse = program.step.part == EdgePart::inverse;
  FoundVertex& tail = is_inverse ? target : source;
  FoundVertex& head = is_inverse ? source : target;
  const std::uint32_t location = std::max(source.location, target.location);
  const auto node_for = [&](const EdgeFeed& feed) {
    const Node* weight = feed.weight ? weight_node(*feed.weight, edge) : nullptr;
    return weight != nullptr ? weight : edge_node(feed, source, target);
  };
  const auto lacks = [&](const EdgeFeed& feed, Result result) {
    const ValueRules* rules = type.property(feed.property).rules.get();
    if (result != Result::missing || rules == nullptr || !rules->is_required) return false;
    reject(location, feed.field.name(), lacks_required);
    return true;
  };

  element_.clear();
  begin_element(element_, program.type);
  element_.append(key_of(findings_.element(tail))).append(key_of(findings_.element(head)));
  for (const EdgeFeed& feed : program.key_feeds) {
    const Property& property = type.property(feed.property);
    const Node* node = node_for(feed);
    bool is_read = true;
    if (feed.holds_owner_key) {
      is_read = put_owner_field(property, feed, node, location);
    } else {
      // Empty text tells edges apart, though it is no key for a vertex.
      const bool is_key = node != nullptr && (node->kind != NodeKind::text || !node->text.empty());
      const Result result = put(node, property, feed.field, is_key, location, element_);
      if (result == Result::missing) put_null(element_);
      is_read = result != Result::invalid && !lacks(feed, result);
    }
    if (!is_read) {
      result_.has_unreadable_key = true;
      return;
    }
  }

  ClaimFlags flags = is_all_spoiled_ ? claim::spoiled : 0;
  properties_.clear();
  for (const EdgeFeed& feed : program.feeds) {
    const std::size_t start = properties_.size();
    put_property(properties_, feed.property, {});
    const Result result =
        put(node_for(feed), type.property(feed.property), feed.field, false, location, properties_);
    if (result != Result::value) properties_.resize(start);
    if (result == Result::invalid || lacks(feed, result)) flags |= claim::spoiled;
  }
  if (is_too_large(element_.size() + properties_.size(), location)) flags |= claim::spoiled;

  const std::optional<OnMissingEndpoint> policy = program.step.on_missing_endpoint;
  if (join(tail, policy)) flags |= claim::needs_source;
  if (join(head, policy)) flags |= claim::needs_target;
  if (policy == OnMissingEndpoint::reject) flags |= claim::rejects;
  claims_.add(element_, flags, properties_);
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
