#include "ledger/fold.h"

#include <algorithm>
#include <optional>

#include "core/archive.h"
#include "core/element.h"
#include "core/properties.h"
#include "reknit/error.h"

namespace reknit {

void fields(auto& archive, ElementHeader& header) {
  archive(header.mentions, header.declarations, header.own_records, header.is_kept,
          header.is_external);
}

void Fold::start(std::string_view element) {
  folded_.element.assign(element);
  folded_.before = folded_.after = {};
  folded_.is_disputed = folded_.is_rewritten = folded_.is_expelled = false;
  folded_.is_purged = folded_.is_released = false;
  valued_prefix_.assign(element).push_back(valued_mark);
  winners_before_.clear();
  winners_after_.clear();
  if (stored_.find(folded_.element)) {
    folded_.before = folded_.after = {unpack<ElementHeader>(stored_.value())};
    stored_.next();
  }
}

Folded& Fold::fold(SortedReader& deltas, Writes* writes, bool with_attached) {
  const Delta first = Delta::at(deltas);
  folded_.resource = first.resource;
  start(first.element);
  for (; deltas.valid() && deltas.key() == folded_.element; deltas.next()) count(Delta::at(deltas));

  while (true) {
    const bool has_stored = stored_.has_prefix(valued_prefix_);
    const bool has_delta = deltas.has_prefix(valued_prefix_);
    if (!has_stored && !has_delta) break;
    const bool is_stored_first = has_stored && (!has_delta || stored_.key() < deltas.key());
    apply_to_set(set_of(is_stored_first ? stored_.key() : deltas.key()), deltas, writes);
  }
  combine(winners_before_, with_attached, folded_.before);
  if (combine(winners_after_, with_attached, folded_.after)) folded_.is_disputed = true;

  const Standing& after = folded_.after;
  if (after.mentions < 0 || after.declarations < 0 || after.own_records < 0) {
    throw Error(ErrorKind::internal, "a claim was withdrawn that the ledger does not hold");
  }
  return folded_;
}

void Fold::count(const Delta& delta) {
  using Kind = Delta::Kind;
  Standing& after = folded_.after;
  switch (delta.kind) {
    case Kind::add_mention:
    case Kind::drop_mention:
      after.mentions += delta.kind == Kind::add_mention ? 1 : -1;
      break;
    case Kind::add_declaration:
    case Kind::drop_declaration:
      after.declarations += delta.kind == Kind::add_declaration ? 1 : -1;
      folded_.resource = delta.resource;
      break;
    case Kind::add_own:
    case Kind::drop_own:
      after.own_records += delta.kind == Kind::add_own ? 1 : -1;
      folded_.resource = delta.resource;
      break;
    case Kind::found:
    case Kind::not_found:
      after.is_external = delta.kind == Kind::found;
      break;
    case Kind::rewrite:
      folded_.is_rewritten = true;
      break;
    case Kind::purge:
      folded_.is_rewritten = folded_.is_purged = true;
      break;
    case Kind::release:
      folded_.is_released = true;
      break;
    case Kind::expel:
      folded_.is_expelled = true;
      break;
    default:
      break;
  }
}

// Takes all the deltas on one set of properties, and of its stored claims only the first few.
void Fold::apply_to_set(const std::string& set, SortedReader& deltas, Writes* writes) {
  if (stored_.has_prefix(set)) winners_before_.push_back(stored_winner(set));

  std::optional<Winner> winner;
  const auto offer = [&](Winner claim) {
    if (!winner) {
      winner = std::move(claim);
    } else if (winner->properties != claim.properties) {
      folded_.is_disputed = true;
    }
  };
  bool has_survivor = false;
  std::string key;
  while (deltas.has_prefix(set)) {
    key.assign(deltas.key());
    if (!has_survivor && stored_.has_prefix(set) && stored_.key() == key) {
      stored_.next();
    } else if (!has_survivor && stored_.has_prefix(set) && stored_.key() < key) {
      has_survivor = true;
      offer(stored_winner(set));
    }
    Winner claim{layer_of(set), key.substr(set.size())};
    for (; deltas.valid() && deltas.key() == key; deltas.next()) {
      const Delta delta = Delta::at(deltas);
      claim.properties.assign(delta.properties);
      folded_.resource = delta.resource;
      if (delta.kind == Delta::Kind::put_disputed_values) folded_.is_disputed = true;
    }
    if (writes != nullptr) writes->put(table_, key, claim.properties);
    if (!claim.properties.empty()) offer(std::move(claim));
  }
  if (!has_survivor && stored_.has_prefix(set)) offer(stored_winner(set));
  if (winner) winners_after_.push_back(std::move(*winner));
  if (stored_.has_prefix(set)) stored_.seek(after_prefix(set));
}

std::string Fold::set_of(std::string_view key) const {
  ByteReader in(key.substr(valued_prefix_.size()));
  in.sized();
  return std::string(key.substr(0, key.size() - in.rest().size()));
}

Layer Fold::layer_of(const std::string& set) const {
  return static_cast<Layer>(
      ByteReader(std::string_view(set).substr(valued_prefix_.size())).sized()[0]);
}

Fold::Winner Fold::stored_winner(const std::string& set) const {
  return {layer_of(set), std::string(stored_.key().substr(set.size())),
          std::string(stored_.value())};
}

bool Fold::combine(std::vector<Winner>& winners, bool with_attached, Standing& standing) {
  std::sort(winners.begin(), winners.end(), [](const Winner& left, const Winner& right) {
    const bool is_left_base = left.layer == Layer::unique;
    return is_left_base != (right.layer == Layer::unique) ? is_left_base : left.rank > right.rank;
  });
  bool disagree = false;
  for (const Winner& winner : winners) {
    if (winner.layer == Layer::attached && !with_attached) continue;
    if (winner.layer != Layer::attached) standing.has_own_values = true;
    disagree = overlay_properties(standing.properties, winner.properties) || disagree;
  }
  make_sets_lists(standing.properties);
  return disagree;
}

void Fold::save_header(Writes& writes) {
  const ElementHeader& header = folded_.after;
  if (header == folded_.before) return;
  if (header == ElementHeader{}) {
    writes.erase(table_, folded_.element);
  } else {
    writes.put(table_, folded_.element, pack(header));
  }
}

const Folded* Fold::read_next(const Schema& schema, std::string_view prefix) {
  stored_.seek(prefix);
  if (!stored_.has_prefix(prefix)) return nullptr;
  start(leading_element(schema, stored_.key()));
  while (stored_.has_prefix(valued_prefix_)) {
    const std::string set = set_of(stored_.key());
    winners_after_.push_back(stored_winner(set));
    stored_.seek(after_prefix(set));
  }
  combine(winners_after_, true, folded_.after);
  return &folded_;
}

}  // namespace reknit
