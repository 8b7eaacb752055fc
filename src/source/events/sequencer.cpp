#include "source/events/sequencer.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/archive.h"
#include "core/text.h"

namespace reknit::events {
namespace {

constexpr std::string_view state_key = "sequencer";

constexpr std::uint64_t first_rider = std::uint64_t{1} << 63;
constexpr std::size_t remembered_in_memory = 100'000;
constexpr std::size_t remembered_on_shelf = 256;

std::string shelf_prefix(std::string_view id) {
  std::string prefix(waiting_prefix);
  put_sized(prefix, id);
  return prefix;
}

// Events that come with no partition are taken to be in order within their table.
const std::string& lane_of(const Event& event) {
  return event.partition.empty() ? event.table.name : event.partition;
}

void make_noise(Event& event) {
  event.kind = Event::Kind::noise;
}

}  // namespace

std::uint64_t Sequencer::Transaction::missing() const {
  if (is_given_up) return 0;
  const std::uint64_t of_all = commit->order - std::min(commit->order, events);
  if (commit->counts.empty()) return of_all;
  return std::min(of_all, needed_mapped_events - std::min(needed_mapped_events, mapped_events));
}

Sequencer::Sequencer(Ends ends) : ends_(std::move(ends)) {
  restore();
}

void Sequencer::restore() {
  ends_.shelf.scan(state_key, [&](std::string_view, std::string_view state) {
    shelved_state_ = state;
    std::vector<Mark> ranks;
    std::vector<Mark> truncates;
    std::vector<std::string> closed;
    std::vector<std::string> given_up;
    std::vector<std::vector<Mark>> last_orders;
    Unpacker{state}(ranks, truncates, closed, arrivals_, possible_losses_, commits_tell_counts_,
                    given_up, last_orders);
    for (std::size_t at = 0; at < given_up.size(); ++at)
      given_up_[given_up[at]] = by_name(last_orders.at(at));
    last_ranks_ = by_name(ranks);
    truncated_at_ = by_name(truncates);
    closed_in_order_.assign(closed.begin(), closed.end());
    closed_.insert(closed.begin(), closed.end());
  });
  std::map<std::uint64_t, std::string> commits;
  ends_.shelf.scan(waiting_prefix, [&](std::string_view key, std::string_view value) {
    ByteReader in(key.substr(waiting_prefix.size()));
    const std::string id(in.sized());
    const std::uint64_t order = in.fixed(8);
    Transaction& transaction = open_[id];
    Arrival arrival;
    bool is_new = false;
    Unpacker{value}(arrival.number, is_new, arrival.event);
    transaction.is_shelved = true;
    transaction.is_surely_new = transaction.is_surely_new || is_new;
    enter(transaction, id, order, arrival);
    if (order == 0) commits[arrival.number] = id;
  });
  for (const auto& entry : commits) committed_.push_back(entry.second);
}

void Sequencer::shelve() {
  for (const std::string& id : std::exchange(with_unshelved_, {})) {
    Transaction& transaction = open_.at(id);
    transaction.is_shelved = true;
    for (const auto& [order, arrival] : std::exchange(transaction.unshelved, {})) {
      std::string key = shelf_prefix(id);
      put_fixed(key, order, 8);
      ends_.shelf.put(key, pack(arrival.number, transaction.is_surely_new, arrival.event));
    }
  }
  unshelved_bytes_ = 0;
  const auto count = static_cast<std::ptrdiff_t>(std::min(closed_.size(), remembered_on_shelf));
  const std::vector<std::string> closed(closed_in_order_.end() - count, closed_in_order_.end());
  std::vector<std::string> given_up;
  std::vector<std::vector<Mark>> last_orders;
  for (const std::string& id : closed) {
    const auto found = given_up_.find(id);
    if (found == given_up_.end()) continue;
    given_up.push_back(id);
    last_orders.push_back(listed(found->second));
  }
  std::string state = pack(listed(last_ranks_), listed(truncated_at_), closed, arrivals_,
                           possible_losses_, commits_tell_counts_, given_up, last_orders);
  if (state != shelved_state_) ends_.shelf.put(state_key, shelved_state_ = std::move(state));
}

bool Sequencer::is_surely_new(const Event& event) const {
  const auto last = last_ranks_.find(event.series);
  // A change that was logged after a commit cannot have been committed before it.
  const std::uint64_t least_rank =
      event.rank == 0 && event.series.empty() ? event.log_position : event.rank;
  return last == last_ranks_.end() ? !closed_.contains(event.transaction)
                                   : least_rank > last->second;
}

bool Sequencer::is_repeat(const Event& event) const {
  const auto open = open_.find(event.transaction);
  if ((open != open_.end() && open->second.commit) || is_surely_new(event)) return false;
  return event.rank > 0 || closed_.contains(event.transaction);
}

void Sequencer::add(Event event) {
  if (event.transaction.empty()) return add_loose(std::move(event));
  const std::string id = event.transaction;
  const bool is_commit = event.kind == Event::Kind::commit;
  if (const auto found = given_up_.find(id); found != given_up_.end())
    return add_late(std::move(event), found->second);
  if (is_repeat(event)) {
    if (is_commit) close(id, false);
    make_noise(event);
    return emit(event);
  }
  // Its topic may not be read at all, so no transaction waits for it.
  if (!is_commit && commits_tell_counts_ && !ends_.is_mapped(event.table)) return emit(event);

  if (is_commit && !open_[id].commit) {
    committed_.push_back(id);
    commits_tell_counts_ = commits_tell_counts_ || !event.counts.empty();
    if (event.rank > 0) last_ranks_[event.series] = event.rank;
  }
  const std::uint64_t order = is_commit ? 0 : event.order;
  keep(id, order, std::move(event));
  apply_what_is_whole();
}

void Sequencer::add_loose(Event event) {
  using enum Event::Kind;
  if (event.kind == malformed && !event.is_cut_short &&
      possible_losses_ < std::numeric_limits<std::uint64_t>::max()) {
    ++possible_losses_;
  }
  const auto lane = lanes_.find(lane_of(event));
  if (event.kind == noise || event.kind == malformed || lane == lanes_.end() ||
      lane->second.empty()) {
    return emit(event);
  }
  const std::string id = lane->second.rbegin()->second;
  keep(id, first_rider + open_.at(id).riders, std::move(event));
}

// A partition keeps its order, so what lies past the last that it brought is new.
void Sequencer::add_late(Event event, Marks& last_orders) {
  if (event.kind == Event::Kind::commit || event.order <= last_orders[lane_of(event)]) {
    make_noise(event);
  } else {
    last_orders[lane_of(event)] = event.order;
  }
  add_loose(std::move(event));
}

void Sequencer::keep(const std::string& id, std::uint64_t order, Event event) {
  Transaction& transaction = open_[id];
  if (order > 0 && order < first_rider && is_surely_new(event)) transaction.is_surely_new = true;
  Arrival arrival{++arrivals_, std::move(event)};
  if (!enter(transaction, id, order, arrival)) {
    make_noise(arrival.event);
    return emit(arrival.event);
  }
  unshelved_bytes_ += arrival.event.size_bytes();
  if (transaction.unshelved.empty()) with_unshelved_.insert(id);
  transaction.unshelved.emplace(order, std::move(arrival));
}

bool Sequencer::enter(Transaction& transaction, const std::string& id, std::uint64_t order,
                      const Arrival& arrival) {
  std::uint64_t& word = transaction.seen[order / 64];
  const std::uint64_t bit = std::uint64_t{1} << (order % 64);
  if ((word & bit) != 0) return false;
  word |= bit;
  ++waiting_events_;
  if (transaction.first_arrival == 0 || arrival.number < transaction.first_arrival)
    transaction.first_arrival = arrival.number;

  const Event& event = arrival.event;
  if (order == 0) {
    transaction.commit = event;
    for (const TableCount& count : event.counts) {
      if (ends_.is_mapped(count.table)) transaction.needed_mapped_events += count.events;
    }
  } else if (order >= first_rider) {
    ++transaction.riders;
  } else {
    ++transaction.events;
    if (ends_.is_mapped(event.table)) ++transaction.mapped_events;
    const std::string& lane = lane_of(event);
    std::vector<Part>& parts = transaction.parts;
    auto part =
        std::find_if(parts.begin(), parts.end(), [&](auto& one) { return one.lane == lane; });
    if (part == parts.end()) {
      part = parts.insert(part, {lane, arrival.number});
      lanes_[lane][arrival.number] = id;
    }
    part->last_order = std::max(part->last_order, order);
  }
  return true;
}

void Sequencer::apply_what_is_whole() {
  while (!committed_.empty() && open_.at(committed_.front()).missing() == 0) {
    const std::string id = std::move(committed_.front());
    committed_.pop_front();
    close_earlier_in_lanes(open_.at(id));
    close(id, true);
  }
}

// What precedes a transaction in a partition was committed before it. If that is still open, it
// is a repeat whose commit has been forgotten, or else its commit was lost.
void Sequencer::close_earlier_in_lanes(const Transaction& transaction) {
  for (const Part& part : transaction.parts) {
    if (part.lane.find('/') == std::string::npos) continue;
    const auto& lane = lanes_.at(part.lane);
    while (lane.begin()->first < part.first_arrival && !open_.at(lane.begin()->second).commit) {
      const std::string id = lane.begin()->second;
      close(id, open_.at(id).is_surely_new);
    }
  }
}

void Sequencer::close(const std::string& id, bool applies) {
  if (closed_.insert(id).second) closed_in_order_.push_back(id);
  if (closed_.size() > remembered_in_memory) {
    closed_.erase(closed_in_order_.front());
    given_up_.erase(closed_in_order_.front());
    closed_in_order_.pop_front();
  }
  auto entry = open_.extract(id);
  if (!entry) return;
  ++closed_count_;
  Transaction& transaction = entry.mapped();
  with_unshelved_.erase(id);
  for (const Part& part : transaction.parts) lanes_.at(part.lane).erase(part.first_arrival);
  if (applies && (transaction.is_given_up || !transaction.commit)) {
    Marks& last_orders = given_up_[id];
    for (const Part& part : transaction.parts) last_orders[part.lane] = part.last_order;
  }

  const auto give = [&](std::uint64_t order, Event& event) {
    --waiting_events_;
    if (order == 0 || (!applies && order < first_rider)) make_noise(event);
    emit(event);
  };
  auto next = transaction.unshelved.begin();
  const auto give_unshelved_before = [&](std::uint64_t order) {
    for (; next != transaction.unshelved.end() && next->first < order; ++next) {
      unshelved_bytes_ -= next->second.event.size_bytes();
      give(next->first, next->second.event);
    }
  };
  if (transaction.is_shelved) {
    const std::string prefix = shelf_prefix(id);
    ends_.shelf.scan(prefix, [&](std::string_view key, std::string_view value) {
      const std::uint64_t order = ByteReader(key.substr(prefix.size())).fixed(8);
      give_unshelved_before(order);
      Arrival arrival;
      bool is_new = false;
      Unpacker{value}(arrival.number, is_new, arrival.event);
      give(order, arrival.event);
      ends_.shelf.put(key, {});
    });
  }
  give_unshelved_before(std::numeric_limits<std::uint64_t>::max());
}

void Sequencer::emit(Event& event) {
  if (event.kind > Event::Kind::malformed && is_before_truncate(event)) make_noise(event);
  ends_.apply(event);
}

// A truncate is in one partition only, and locks its table, so the log does order that much.
bool Sequencer::is_before_truncate(const Event& event) {
  if (event.log_position == 0 || event.partition.empty()) return false;
  const std::string table =
      event.partition.substr(0, event.partition.rfind('/')) + " " + event.table.name;
  const bool is_truncate = event.kind == Event::Kind::truncate;
  const auto last = truncated_at_.find(table);
  if (last != truncated_at_.end() && event.transaction.empty()) {
    const bool loses_a_tie = is_truncate || event.kind == Event::Kind::snapshot;
    if (event.log_position < last->second + (loses_a_tie ? 1 : 0)) return true;
  }
  std::uint64_t& highest = highest_applied_[table];
  if (is_truncate && event.transaction.empty() && event.log_position < highest) {
    ends_.warn(fmt::format(
        "a truncate of '{}' came after later rows from another partition, and removes them too; "
        "run `load` to bring them back",
        event.table.name));
  }
  highest = std::max(highest, event.log_position);
  if (is_truncate) truncated_at_[table] = event.log_position;
  return false;
}

void Sequencer::expect_losses() {
  possible_losses_ = std::numeric_limits<std::uint64_t>::max();
}

void Sequencer::note_quiet() {
  if (open_.empty()) possible_losses_ = 0;
}

void Sequencer::give_up(std::uint64_t by_arrival) {
  std::uint64_t given_up = 0;
  while (possible_losses_ > 0 && !committed_.empty()) {
    Transaction& first = open_.at(committed_.front());
    if (first.missing() > possible_losses_ || first.first_arrival > by_arrival) break;
    possible_losses_ -= first.missing();
    first.is_given_up = true;
    ++given_up;
    apply_what_is_whole();
  }
  // What was lost may be a commit.
  while (possible_losses_ > 0 && committed_.empty() && !open_.empty()) {
    const auto first = std::min_element(open_.begin(), open_.end(), [](auto& left, auto& right) {
      return left.second.first_arrival < right.second.first_arrival;
    });
    if (first->second.first_arrival > by_arrival) break;
    --possible_losses_;
    ++given_up;
    close(std::string(first->first), first->second.is_surely_new);
  }
  if (given_up == 0) return;
  ends_.warn(fmt::format(
      "applied {} without the events that were malformed or are gone; `load` repairs what they "
      "would have changed",
      counted(given_up, "transaction")));
}

std::string Sequencer::hold_up() const {
  const std::string waiting = counted(waiting_events_, "event");
  if (committed_.empty()) {
    return fmt::format(
        "the ledger keeps {} until the END of their transactions comes; Debezium sends that to "
        "the topic PREFIX.transaction",
        waiting);
  }
  const Transaction& first = open_.at(committed_.front());
  std::string tables;
  for (const TableCount& count : first.commit->counts) {
    if (ends_.is_mapped(count.table)) tables += (tables.empty() ? ": " : ", ") + count.table.name;
  }
  return fmt::format(
      "the ledger keeps {} until transaction {} is whole; it lacks {}, so see that the topics of "
      "all its tables are read{}",
      waiting, committed_.front(), counted(first.missing(), "event"), tables);
}

}  // namespace reknit::events
