#include "run/follow/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/lists.h"

namespace reknit::follow {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_epoch = 1s;  // While catching up.
constexpr auto between_idle_commits = 500ms;
constexpr auto longest_hold_up = 5s;
// Of the memory limit, one share is for what is read ahead, and one for what waits.
constexpr std::size_t memory_shares = 16;
constexpr std::size_t shares_for_an_epoch = 2;
constexpr std::uint64_t waiting_in_congestion = 100'000;

}  // namespace

Session::Session(Setting setting)
    : setting_(std::move(setting)),
      writer_(setting_.writer),
      table_(writer_.ledger().store(), writer_.staging().scratch()),
      sequencer_({.shelf = table_,
                  .is_mapped = [this](auto& table) { return !setting_.routes.of(table).empty(); },
                  .apply = [this](const events::Event& event) { apply(event); },
                  .warn = setting_.warn}),
      committed_(read_bookmark(writer_.ledger().store())),
      read_(committed_) {
  if (read_.epoch != writer_.ledger().catalog().epoch) {
    // After what another command did, the same file may have something to say again.
    read_.position.file = {};
    read_.position.overlap_end = events::Position::unknown;
  }
  casting_.emplace(writer_, setting_.warn);
}

void Session::run(events::EventSource& source) {
  Feed feed(source, read_.position, setting_.memory_limit_bytes / memory_shares);
  setting_.journal.begin("read");
  show_status();
  for (bool is_over = false; !is_over;) {
    std::optional<events::Pack> pack = feed.next(50ms);
    if (pack) take(*pack, feed);
    watch_for_hold_up();
    if (is_due(feed)) commit(feed);
    setting_.tick();
    // A transaction that has begun is finished, unless the rest of it does not come.
    const bool may_stop = !is_open_ || Clock::now() > last_event_ + 2s;
    is_over =
        feed.has_ended() || (may_stop && setting_.is_stopping()) || (is_idle() && !feed.has_next());
  }
  const bool has_ended = feed.has_ended();
  const std::exception_ptr failure = feed.close();
  if (!is_open_) {
    if ((has_ended && !failure) || is_idle()) sequencer_.give_up(sequencer_.arrivals());
    if (has_news_ || batch_ || read_.position != committed_.position ||
        (!has_committed_ && !failure))
      commit(feed);
  }
  casting_->warn_of_notices();
  if (failure && has_ended) std::rethrow_exception(failure);
  if (sequencer_.waiting_events() > 0) {
    count_unrouted(Outcome::deferred, sequencer_.waiting_events());
    if (!setting_.is_stopping()) setting_.warn(sequencer_.hold_up());
  }
  try {
    if (!failure) source.finish(committed_.position);
  } catch (const Error& error) {
    setting_.warn(error.what());  // The ledger has the position all the same.
  }
}

void Session::take(events::Pack& pack, Feed& feed) {
  has_heard_source_ = true;
  for (const std::string& warning : pack.warnings) setting_.warn(warning);
  learn_of_tables(pack, feed);
  if (pack.lacks_start) sequencer_.expect_losses();
  if (!pack.events.empty() || !pack.is_caught_up) last_event_ = Clock::now();
  if (!pack.events.empty() && !std::exchange(has_news_, true)) first_news_ = last_event_;
  for (events::Event& event : pack.events) {
    if (oldest_unseen_ms_ == 0) oldest_unseen_ms_ = event.committed_ms;
    if (pack.is_in_order) {
      apply(event);
    } else {
      sequencer_.add(std::move(event));
    }
  }
  read_.position = std::move(pack.position);
  if (!pack.shown_position.empty()) read_.shown_position = std::move(pack.shown_position);
  is_open_ = pack.is_open;
  is_caught_up_ = pack.is_caught_up;
  if (is_caught_up_) sequencer_.note_quiet();
  feed.set_congested(sequencer_.waiting_events() > waiting_in_congestion);
  if (has_news_) setting_.monitor.set_behind_since(oldest_unseen_ms_);
}

void Session::learn_of_tables(const events::Pack& pack, Feed& feed) {
  std::map<std::string, TableFacts> unsettled;
  for (const auto& [table, facts] : pack.new_tables) {
    for (const std::size_t resource : setting_.routes.of(table)) {
      const std::string& name = writer_.manifest().resources[resource].name;
      if (writer_.needs_facts(name)) unsettled.emplace(name, facts);
    }
  }
  if (!unsettled.empty()) {
    if (batch_) commit(feed);
    writer_.learn(unsettled);
    casting_.emplace(writer_, setting_.warn);
  }
  for (const auto& [table, facts] : pack.new_tables) {
    for (const std::size_t resource : setting_.routes.of(table))
      warn_of_key(table, facts, resource);
  }
}

// Debezium fills the other columns of an old row with values that it makes up.
void Session::warn_of_key(const events::TableRef& table, const TableFacts& facts,
                          std::size_t resource) {
  if (facts.primary_key.empty()) return;
  const Pipeline& pipeline = casting_->binding.pipelines[resource];
  const std::vector<std::string> fields = key_fields_of(pipeline, casting_->catalog.schema);
  const auto by_column = ColumnMatcher(facts.primary_key).match(fields);
  const auto in_key = std::count_if(by_column.begin(), by_column.end(),
                                    [](const auto& places) { return !places.empty(); });
  const auto columns = std::count_if(fields.begin(), fields.end(), [&](const std::string& field) {
    const std::vector<std::string> given =
        pipeline.mapped_fields(casting_->catalog.schema, false).optional;
    return !is_among(field, given);
  });
  if (in_key >= columns) {
    if (fields.empty() || in_key == std::ssize(facts.primary_key)) return;
    return setting_.warn(fmt::format(
        "'{}' is keyed by only part of the primary key of '{}'; where rows share that part, an "
        "event for one replaces or removes them all, so make the whole of it the `sync` key",
        pipeline.resource, table.name));
  }
  setting_.warn(fmt::format(
      "'{}' is not keyed by the primary key of '{}', so its updates and deletes need the whole old "
      "row; in PostgreSQL, give the table REPLICA IDENTITY FULL",
      pipeline.resource, table.name));
}

void Session::apply(const events::Event& event) {
  newest_applied_ms_ = std::max(newest_applied_ms_, event.committed_ms);
  if (event.kind == events::Event::Kind::noise) {
    ++ignored_;
    return;
  }
  const std::vector<std::size_t>& resources = setting_.routes.of(event.table);
  if (resources.empty() && !event.table.name.empty()) {
    ++ignored_;
    return note_unmapped(event.table);
  }
  if (!batch_)
    batch_.emplace(writer_, *casting_,
                   setting_.memory_limit_bytes / memory_shares * shares_for_an_epoch);
  for (const std::size_t resource : resources) {
    if (event.kind == events::Event::Kind::truncate &&
        setting_.routes.has_several_tables(resource)) {
      reject(event, resource,
             "this truncates one of the resource's tables, and the ledger cannot tell its rows "
             "from the others'; run `load`, or give each table a resource");
    } else {
      batch_->add(event, resource);
    }
  }
  // A reject is kept under some resource, and nothing tells whose this is.
  if (resources.empty()) {
    reject(event, setting_.routes.resources().front(),
           "the event must name its table in `source.table`");
  }
}

// One that is malformed already keeps its reason.
void Session::reject(events::Event event, std::size_t resource, std::string reason) {
  constexpr auto malformed = events::Event::Kind::malformed;
  if (std::exchange(event.kind, malformed) != malformed)
    event.rejection = {.reason = std::move(reason)};
  batch_->add(event, resource);
}

void Session::note_unmapped(const events::TableRef& table) {
  constexpr std::size_t most_noted = 20;
  if (unmapped_tables_.size() == most_noted || !unmapped_tables_.insert(table.name).second) return;
  setting_.journal.note(
      fmt::format("no resource follows the table '{}', so its events are ignored", table.name));
}

bool Session::is_due(const Feed& feed) const {
  if (is_open_) return false;
  const Clock::time_point now = Clock::now();
  if (sequencer_.unshelved_bytes() > setting_.memory_limit_bytes / memory_shares) return true;
  if (batch_) {
    return batch_->is_full() ||
           (!feed.has_next() && (is_caught_up_ || now > first_news_ + longest_epoch));
  }
  return now > last_commit_ + between_idle_commits && !feed.has_next() &&
         (has_news_ || read_.position != committed_.position);
}

void Session::commit(Feed& feed) {
  Journal& journal = setting_.journal;
  journal.begin("compare");
  // The first epoch also makes the target ready, whether or not any event came.
  if (!batch_ && !has_committed_)
    batch_.emplace(writer_, *casting_,
                   setting_.memory_limit_bytes / memory_shares * shares_for_an_epoch);
  sequencer_.shelve();
  const Ledger& ledger = writer_.ledger();
  if (batch_) {
    std::optional<Epoch> epoch;
    batch_->work_out(epoch);
    const std::uint64_t before = ledger.catalog().epoch;
    read_.epoch = before + (ledger.would_change(*epoch) ? 1 : 0);
    table_.put(read_);
    table_.move_changes_to(epoch->writes);
    writer_.commit(*epoch);
    epoch.reset();
    batch_.reset();
    if (Clock::now() > last_notices_ + 1s) {
      last_notices_ = Clock::now();
      casting_->warn_of_notices();
    }
    if (ledger.catalog().epoch == before + 1) casting_->binding.catalog = ledger.catalog();
    // The target was found elsewhere than it had been left, and has been mended.
    if (ledger.catalog().epoch > before + 1) casting_.emplace(writer_, setting_.warn);
  } else {
    read_.epoch = ledger.catalog().epoch;
    table_.put(read_);
    Writes writes(writer_.staging().scratch());
    table_.move_changes_to(writes);
    writer_.commit_asides(writes);
  }
  committed_ = read_;
  feed.confirm(committed_.position);

  count_unrouted(Outcome::ignored, std::exchange(ignored_, 0));
  journal.begin("read");
  has_committed_ = true;
  has_news_ = false;
  last_commit_ = Clock::now();
  const bool is_current = is_caught_up_ && sequencer_.waiting_events() == 0;
  if (is_current || sequencer_.waiting_events() == 0 || newest_applied_ms_ > oldest_unseen_ms_)
    oldest_unseen_ms_ = is_current ? 0 : newest_applied_ms_;
  setting_.monitor.set_behind_since(oldest_unseen_ms_);
  show_status();
}

void Session::count_unrouted(Outcome outcome, std::uint64_t count) {
  Report& report = setting_.journal.report();
  report.records[outcome] += count;
  report.unrouted[outcome] += count;
}

void Session::watch_for_hold_up() {
  const Clock::time_point now = Clock::now();
  const std::uint64_t progress = sequencer_.progress();
  if (std::exchange(last_progress_, progress) != progress || sequencer_.waiting_events() == 0)
    held_up_arrivals_.reset();
  if (is_caught_up_ && !has_news_ && sequencer_.waiting_events() == 0)
    setting_.monitor.set_behind_since(oldest_unseen_ms_ = 0);
  if (!held_up_arrivals_ && is_caught_up_ && sequencer_.waiting_events() > 0) {
    held_up_arrivals_ = sequencer_.arrivals();
    held_up_since_ = now;
  }
  if (!held_up_arrivals_ || now < held_up_since_ + longest_hold_up) return;
  // The transactions that have begun to come since then may well be on their way.
  sequencer_.give_up(*held_up_arrivals_);
  held_up_arrivals_.reset();
  if (sequencer_.progress() == progress) setting_.warn(sequencer_.hold_up());
}

bool Session::is_idle() const {
  const std::optional<double>& most = setting_.options.until_idle_seconds;
  return most && is_caught_up_ &&
         std::chrono::duration<double>(Clock::now() - last_event_).count() >= *most;
}

void Session::show_status() {
  setting_.monitor.update({.position = committed_.shown_position,
                           .epoch = writer_.ledger().catalog().epoch,
                           .waiting_events = sequencer_.waiting_events(),
                           .counts = setting_.journal.report()});
}

}  // namespace reknit::follow
