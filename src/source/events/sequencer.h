#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "source/events/event_source.h"
#include "source/source.h"

namespace reknit::events {

// What the keys of waiting events start with.
inline constexpr std::string_view waiting_prefix = "w";

// Where events wait from one epoch to the next. A change shows once its epoch is committed.
class Shelf {
 public:
  using Visit = std::function<void(std::string_view key, std::string_view value)>;

  virtual ~Shelf() = default;
  virtual void scan(std::string_view prefix, const Visit& visit) const = 0;
  // An empty value erases the key.
  virtual void put(std::string_view key, std::string_view value) = 0;
};

// Takes events as partitions deliver them, and gives out whole transactions in commit order, once.
// Each event that it takes comes out, as noise if it is a repeat.
class Sequencer {
 public:
  struct Ends {
    Shelf& shelf;
    std::function<bool(const TableRef&)> is_mapped;
    std::function<void(Event&)> apply;
    Warn warn;
  };

  // Goes on from what the shelf holds.
  explicit Sequencer(Ends ends);

  void add(Event event);
  // Puts all that it knows on the shelf, for the next commit.
  void shelve();

  // Some events will never come, since the source has dropped them.
  void expect_losses();
  // Stops waiting for events that can be taken for lost, in the transactions that had begun to
  // come by that count of arrivals(). If such an event comes after all, it is applied then.
  void give_up(std::uint64_t by_arrival);
  // The source has no more for now.
  void note_quiet();

  std::uint64_t waiting_events() const { return waiting_events_; }
  std::uint64_t arrivals() const { return arrivals_; }
  std::size_t unshelved_bytes() const { return unshelved_bytes_; }
  // Differs once anything has stopped waiting.
  std::uint64_t progress() const { return closed_count_; }
  // What the first transaction lacks, and what to try.
  std::string hold_up() const;

 private:
  // An event with its number among all that have come.
  struct Arrival {
    std::uint64_t number = 0;
    Event event;
  };
  // A transaction's part in one partition.
  struct Part {
    std::string lane;
    std::uint64_t first_arrival = 0;
    std::uint64_t last_order = 0;
  };
  struct Transaction {
    std::map<std::uint64_t, Arrival> unshelved;   // By order. A commit's is 0.
    std::map<std::uint64_t, std::uint64_t> seen;  // The orders, 64 to a word.
    std::uint64_t events = 0;
    std::uint64_t mapped_events = 0;
    std::uint64_t riders = 0;  // Events of no transaction, which must not overtake it.
    std::vector<Part> parts;
    std::uint64_t first_arrival = 0;
    bool is_given_up = false;
    bool is_shelved = false;
    bool is_surely_new = false;

    std::optional<Event> commit;
    std::uint64_t needed_mapped_events = 0;

    std::uint64_t missing() const;
  };

  void restore();
  bool is_repeat(const Event& event) const;
  bool is_surely_new(const Event& event) const;
  void add_loose(Event event);
  void add_late(Event event, Marks& last_orders);
  // False if it has come before.
  bool enter(Transaction& transaction, const std::string& id, std::uint64_t order,
             const Arrival& arrival);
  void keep(const std::string& id, std::uint64_t order, Event event);
  void apply_what_is_whole();
  void close(const std::string& id, bool applies);
  void close_earlier_in_lanes(const Transaction& transaction);
  void emit(Event& event);
  bool is_before_truncate(const Event& event);

  Ends ends_;
  std::unordered_map<std::string, Transaction> open_;
  std::deque<std::string> committed_;  // Those of them whose commit has come, in its order.
  std::unordered_set<std::string> with_unshelved_;
  std::map<std::string, std::map<std::uint64_t, std::string>, std::less<>> lanes_;
  std::deque<std::string> closed_in_order_;  // The latest, to know their events if they come again.
  std::unordered_set<std::string> closed_;
  // Those of them that were applied before they were whole, with the last order in each partition.
  std::unordered_map<std::string, Marks> given_up_;
  Marks last_ranks_;       // By series, of the commits that have come.
  Marks truncated_at_;     // By table.
  Marks highest_applied_;  // The same.
  std::uint64_t arrivals_ = 0;
  std::uint64_t possible_losses_ = 0;
  bool commits_tell_counts_ = false;

  std::uint64_t waiting_events_ = 0;
  std::uint64_t closed_count_ = 0;
  std::size_t unshelved_bytes_ = 0;
  std::string shelved_state_;
};

}  // namespace reknit::events
