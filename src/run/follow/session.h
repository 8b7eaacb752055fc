#pragma once

#include <chrono>
#include <optional>
#include <set>

#include "reknit/follow.h"
#include "run/follow/batch.h"
#include "run/follow/feed.h"
#include "run/follow/monitor.h"
#include "run/follow/routes.h"
#include "run/follow/stream_table.h"

namespace reknit::follow {

// Applies a source's events in epochs, for as long as one connection to it lasts. What it has not
// committed goes with it, and comes again from the ledger's position.
class Session {
 public:
  struct Setting {
    Writer& writer;
    Routes& routes;
    Journal& journal;
    Monitor& monitor;
    const FollowOptions& options;
    std::size_t memory_limit_bytes;
    Warn warn;
    std::function<void()> tick;  // Called several times a second.
    std::function<bool()> is_stopping;
  };

  explicit Session(Setting setting);

  // Returns at the source's end, or when it is idle or told to stop.
  void run(events::EventSource& source);
  bool has_heard_source() const { return has_heard_source_; }

 private:
  using Clock = std::chrono::steady_clock;

  void take(events::Pack& pack, Feed& feed);
  void learn_of_tables(const events::Pack& pack, Feed& feed);
  void warn_of_key(const events::TableRef& table, const TableFacts& facts, std::size_t resource);
  void apply(const events::Event& event);
  void note_unmapped(const events::TableRef& table);
  void reject(events::Event event, std::size_t resource, std::string reason);
  bool is_due(const Feed& feed) const;
  void commit(Feed& feed);
  void count_unrouted(Outcome outcome, std::uint64_t count);
  void watch_for_hold_up();
  bool is_idle() const;
  void show_status();

  Setting setting_;
  Writer& writer_;
  StreamTable table_;
  events::Sequencer sequencer_;
  std::optional<Casting> casting_;
  std::optional<Batch> batch_;
  Bookmark committed_;
  Bookmark read_;
  std::uint64_t ignored_ = 0;  // Since the last commit.

  bool has_heard_source_ = false;
  bool has_committed_ = false;
  bool has_news_ = false;  // Events have come since the last commit.
  bool is_open_ = false;
  bool is_caught_up_ = false;
  std::uint64_t oldest_unseen_ms_ = 0;
  std::uint64_t newest_applied_ms_ = 0;
  std::uint64_t last_progress_ = 0;
  // Once the source has been caught up with during a hold-up, the sequencer's arrivals then.
  std::optional<std::uint64_t> held_up_arrivals_;
  std::set<std::string> unmapped_tables_;  // Those that it has told of.
  Clock::time_point last_event_ = Clock::now();
  Clock::time_point last_commit_ = last_event_;
  Clock::time_point first_news_ = last_event_;
  Clock::time_point last_notices_;
  Clock::time_point held_up_since_ = last_event_;
};

}  // namespace reknit::follow
