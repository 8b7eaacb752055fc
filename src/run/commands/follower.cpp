#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <thread>

#include "core/surroundings.h"
#include "reknit/graph.h"
#include "run/commands/run.h"
#include "run/follow/origin.h"
#include "run/follow/session.h"
#include "run/table_facts.h"
#include "source/events/event_file.h"
#include "source/events/event_topics.h"
#include "source/events/postgres/pgoutput.h"
#include "source/events/postgres/slot.h"

namespace reknit {
namespace follow {
namespace {

using namespace std::chrono_literals;

struct Stopped {};

// Connects to the source, again if need be, and leaves the rest to a session.
class Follower final : private Observer {
 public:
  Follower(const ManifestDocument& manifest, const Options& options, const FollowOptions& how)
      : manifest_(manifest),
        how_(how),
        kind_(kind_of_origin(how.events)),
        observer_(options.observer),
        options_(options),
        journal_(this, "follow"),
        monitor_(how.metrics) {
    options_.observer = this;
    options_.retry_seconds = how.retry_seconds;
  }

  Report run() try {
    journal_.begin("open");
    open_writer();
    try {
      writer_->catch_up();
      while (!follow_once()) {
      }
    } catch (const Stopped&) {
      if (!writer_) return journal_.finish();
    } catch (const events::Gap&) {
      note_gap();
      throw;
    }
    for (auto& entry : journal_.report().resources)
      entry.second.source_version = monitor_.status().position;
    if (observer_ != nullptr) observer_->following(monitor_.status());
    writer_->note_following(monitor_.status());
    return writer_->finish();
  } catch (const Error& error) {
    if (writer_) writer_->note_failure(error);
    throw;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void open_writer() {
    Place place(manifest_, options_);
    const Place named(manifest_, options_);
    // What events cannot keep current is refused before anything is made.
    routes_.emplace(manifest_, how_.resources, warn_once_);
    writer_.emplace(manifest_, options_, std::move(place), journal_);
    writer_->keep_epochs_whole();
    // The events since a backup come again, but for those of a slot, and none removes what is
    // adopted.
    if (kind_ != OriginKind::postgres) writer_->let_target_go_back();
    routes_.emplace(writer_->manifest(), how_.resources, warn_once_);
    slot_name_ = slot_name(how_, bookmark(), manifest_, named);
    for (const std::size_t resource : routes_->resources())
      journal_.report().resources[manifest_.resources[resource].name];
  }

  Bookmark bookmark() const { return read_bookmark(writer_->ledger().store()); }

  void save(const Bookmark& mark, bool forgets_all_else = false) {
    Scratch& scratch = writer_->staging().scratch();
    StreamTable table(writer_->ledger().store(), scratch);
    if (forgets_all_else) table.erase_all();
    table.put(mark);
    Writes writes(scratch);
    table.move_changes_to(writes);
    writer_->commit_asides(writes);
  }

  // Returns whether it is over.
  bool follow_once() {
    monitor_.set_streaming(false);
    if (kind_ != OriginKind::file) forgive_repaired_gap();
    try {
      if (kind_ == OriginKind::postgres) {
        follow_slot();
      } else if (kind_ == OriginKind::kafka) {
        follow(*events::open_event_topics(connection_to(how_), slot_name_));
      } else {
        const auto& open_given = surroundings().open_event_file;
        follow(open_given ? *open_given() : *events::open_event_file(how_.events));
      }
      return true;
    } catch (const events::postgres::NeedsSnapshot& need) {
      unlogged_change_ = need.reason;
    } catch (const Error& error) {
      // A snapshot is too dear to try for ever.
      constexpr int most_failed_snapshots = 3;
      const bool may_recover =
          failed_snapshots_ > 0 ? failed_snapshots_ < most_failed_snapshots : has_heard_source_;
      const bool may_pass = error.kind() == ErrorKind::transient ||
                            (error.kind() == ErrorKind::source && may_recover);
      if (kind_ == OriginKind::file || !may_pass) throw;
      wait_after(error);
    }
    return false;
  }

  void follow(events::EventSource& source) {
    Session session({*writer_, *routes_, journal_, monitor_, how_, options_.memory_limit_bytes,
                     warn_once_, [&] { tick(session); }, [&] { return is_stopping(); }});
    session.run(source);
  }

  void follow_slot() {
    events::postgres::Slot slot(connection_to(how_), slot_name_);
    Bookmark mark = bookmark();
    const bool is_known = mark.position.slot.name == slot.name();
    const bool has_started = is_known && mark.position.slot.number != 0;
    learn_of_tables();
    const Routes::Wanted wanted = routes_->wanted_tables();
    const events::postgres::Survey& survey = slot.check(wanted.tables);
    for (const auto& table : survey.tables) {
      for (const std::size_t resource : wanted.resources[table.wanted])
        routes_->refuse_if_unfit(resource);
    }
    warn_of_shared_keys(survey);
    std::string_view change = std::exchange(unlogged_change_, {});
    if (has_started && change.empty()) change = slot.unlogged_change(mark.position, survey);
    if (has_started && change.empty()) {
      slot.check_reaches(mark.position.slot.number);
      return follow(*slot.stream());
    }

    if (!is_known && !slot.name().starts_with("reknit_") && slot.exists()) {
      throw Error(ErrorKind::guard,
                  fmt::format("the slot {} exists, and this ledger did not make it", slot.name()),
                  "choose another --slot, or drop that one with `drop-slot` if nothing needs it");
    }
    journal_.note(has_started ? fmt::format("{}, so the tables are read anew", change)
                              : fmt::format("making the slot {}, and reading the tables as of its "
                                            "start; `drop-slot` frees it",
                                            slot.name()));
    const bool has_same_tables = has_started && mark.position.shapes == survey.shapes();
    mark.position.slot = {slot.name()};
    save(mark);
    const events::postgres::Slot::Snapshot snapshot = slot.renew([&] { stop_if_asked(); });
    SnapshotLoad reading(manifest_, how_, wanted, survey, snapshot.name);
    // It then stands for events, which remove whatever they say.
    if (has_same_tables) reading.run.max_delete_share = 1;
    load(reading);
    std::vector<events::Mark> offsets = std::move(mark.position.next_offsets);
    mark.position = snapshot.position;
    mark.position.next_offsets = std::move(offsets);
    mark.shown_position = events::postgres::shown_lsn(mark.position.slot.number);
    mark.epoch = writer_->ledger().catalog().epoch;
    save(mark);
    follow(*slot.stream());
  }

  void warn_of_shared_keys(const events::postgres::Survey& survey) {
    std::string names;
    for (const auto& table : survey.tables) {
      if (!table.has_unique_keys) names += (names.empty() ? "" : ", ") + table.name.name;
    }
    if (names.empty()) return;
    warn_once(fmt::format(
        "no unique index keeps two rows from having one owner in {}; where they do, a change to "
        "one replaces or removes both until the next `load`, so key each by its primary key",
        names));
  }

  // The key that an RGMapping takes from the catalog decides what is asked of the table.
  void learn_of_tables() {
    RunOptions run;
    run.connections.add("", {how_.events, connection_to(how_).settings()});
    std::vector<std::size_t> unsettled = routes_->resources();
    std::erase_if(unsettled, [&](std::size_t resource) {
      return !writer_->needs_facts(manifest_.resources[resource].name);
    });
    if (unsettled.empty()) return;
    writer_->learn(
        facts_for_run(writer_->manifest(), run, unsettled, writer_->staging().scratch()));
    routes_.emplace(writer_->manifest(), how_.resources, warn_once_);
  }

  void load(const SnapshotLoad& snapshot) {
    routes_.reset();
    writer_.reset();
    is_loading_ = true;
    std::exception_ptr failure;
    try {
      const Report loaded = run_once(snapshot.manifest, options_, snapshot.run);
      Report& report = journal_.report();
      report += loaded;
      for (const auto& [name, counts] : loaded.resources) report.resources[name] += counts;
      report.warnings.insert(report.warnings.end(), loaded.warnings.begin(), loaded.warnings.end());
    } catch (const Error&) {
      failure = std::current_exception();
    }
    is_loading_ = false;
    failed_snapshots_ = failure ? failed_snapshots_ + 1 : 0;
    has_heard_source_ = true;
    open_writer();
    if (failure) std::rethrow_exception(failure);
  }

  void note_gap() {
    Bookmark mark = bookmark();
    if (mark.has_gap) return;
    Binding binding = writer_->bind();
    const Routes::Wanted wanted = routes_->wanted_tables();
    for (std::size_t table = 0; table < wanted.tables.size(); ++table) {
      for (const std::size_t resource : wanted.resources[table]) {
        ResourceEntry& entry = binding.catalog[binding.plan.resources[resource].id];
        if (entry.following != Following::never || !wanted.tables[table].may_be_missing)
          entry.following = Following::has_missed_events;
      }
    }
    Epoch epoch(writer_->ledger().store(), binding.catalog, writer_->staging().scratch());
    writer_->commit(epoch);
    mark.has_gap = true;
    save(mark);
  }

  // What a load has read since the gap was found makes up for it.
  void forgive_repaired_gap() {
    const Bookmark mark = bookmark();
    if (!mark.has_gap) return;
    const Binding binding = writer_->bind();
    for (const std::size_t resource : routes_->resources()) {
      const ResourceEntry& entry = binding.catalog[binding.plan.resources[resource].id];
      if (entry.following == Following::has_missed_events)
        throw events::Gap(fmt::format("the source has lost events of '{}'", entry.name));
    }
    save({.position = {.slot = {mark.position.slot.name}}}, true);
  }

  void wait_after(const Error& error) {
    monitor_.set_streaming(false);
    const std::string_view message = error.what();
    if (std::exchange(last_failure_, message) != message || !first_failure_)
      journal_.note(std::string(message.substr(0, message.find("\n  hint"))) + "; trying again");
    first_failure_ = first_failure_.value_or(Clock::now());
    const std::chrono::duration<double> waited = Clock::now() - *first_failure_;
    if (waited.count() >= how_.retry_seconds) throw Error(ErrorKind::source, error.what());
    const auto until =
        Clock::now() + std::clamp<std::chrono::duration<double>>(waited / 2, 50ms, 2s);
    for (; Clock::now() < until; std::this_thread::sleep_for(20ms)) stop_if_asked();
  }

  void tick(const Session& session) {
    if (session.has_heard_source()) {
      has_heard_source_ = true;
      monitor_.set_streaming(true);
      first_failure_.reset();
    }
    if (Clock::now() < last_shown_ + 1s) return;
    last_shown_ = Clock::now();
    writer_->note_following(monitor_.status());
    if (observer_ != nullptr) observer_->following(monitor_.status());
  }

  bool is_stopping() {
    is_stopping_ = is_stopping_ || (how_.should_stop && how_.should_stop());
    return is_stopping_;
  }

  void stop_if_asked() {
    if (is_stopping()) throw Stopped();
  }

  void progress(std::string_view stage, std::uint64_t done, std::uint64_t total,
                Unit unit) override {
    if (!is_loading_) return;
    if (std::this_thread::get_id() == caller_) stop_if_asked();
    if (observer_ != nullptr) observer_->progress(stage, done, total, unit);
  }

  void waiting() override {
    if (observer_ != nullptr) observer_->waiting();
    if (writer_) writer_->note_following(monitor_.status());
    if (!is_stopping()) return;
    if (!writer_ || !writer_->ledger().has_undelivered_rows()) throw Stopped();
    throw Error(ErrorKind::target, "stopped while the target was not answering",
                "the ledger has the last epoch, and the next run delivers it");
  }

  void warning(const std::string& message) override {
    if (observer_ != nullptr) observer_->warning(message);
  }

  void note(const std::string& message) override {
    if (observer_ != nullptr) observer_->note(message);
  }

  // One that differs only in its figures is the same.
  void warn_once(const std::string& message) {
    std::string form = message;
    std::erase_if(form, [](char letter) { return std::isdigit(letter & 0xff) != 0; });
    if (warned_.insert(std::move(form)).second) journal_.warn(message);
  }

  const ManifestDocument& manifest_;
  const FollowOptions& how_;
  OriginKind kind_;
  Observer* observer_;
  Options options_;
  Journal journal_;
  Monitor monitor_;
  std::optional<Writer> writer_;
  std::optional<Routes> routes_;
  std::string slot_name_;

  std::set<std::string> warned_;
  Warn warn_once_ = [this](const std::string& message) { warn_once(message); };
  std::thread::id caller_ = std::this_thread::get_id();
  bool is_stopping_ = false;
  bool is_loading_ = false;
  std::string_view unlogged_change_;
  bool has_heard_source_ = false;
  int failed_snapshots_ = 0;  // In a row.
  std::string last_failure_;
  std::optional<Clock::time_point> first_failure_;
  Clock::time_point last_shown_ = Clock::now();
};

}  // namespace
}  // namespace follow

Report Graph::follow(const FollowOptions& how) {
  return follow::Follower(manifest_.document(), options_, how).run();
}

std::optional<std::string> Graph::drop_slot(const FollowOptions& how) {
  using namespace follow;
  if (kind_of_origin(how.events) != OriginKind::postgres) {
    throw Error(ErrorKind::manifest, "only PostgreSQL has slots",
                "give --events the postgresql:// URL that `follow` had");
  }
  const Place place(manifest_.document(), options_);
  Ledger ledger(place.state_dir, Store::Access::write, options_.memory_limit_bytes, "drop-slot");
  Bookmark mark = read_bookmark(ledger.store());
  events::postgres::Slot slot(connection_to(how),
                              slot_name(how, mark, manifest_.document(), place));
  const bool existed = slot.drop();
  if (mark.position.slot.name == slot.name()) {
    mark.position.slot = {};
    mark.has_gap = false;
    Staging staging(private_folder(options_), options_.memory_limit_bytes);
    StreamTable table(ledger.store(), staging.scratch());
    table.put(mark);
    Writes writes(staging.scratch());
    table.move_changes_to(writes);
    ledger.commit_asides(writes, 1);
  }
  return existed ? std::optional(slot.name()) : std::nullopt;
}

}  // namespace reknit
