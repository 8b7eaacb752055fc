#include "run/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "core/element_json.h"
#include "core/text.h"
#include "ledger/store/lock.h"
#include "manifest/rgmapping/rgmapping.h"
#include "run/adoption.h"
#include "run/courier.h"

namespace reknit {
namespace {

Place checked(Place place, const ManifestDocument& manifest) {
  place.target->check_names(manifest.schema);
  return place;
}

// Making one of them would lose what others have put on the copies, so it takes an order.
void refuse_doubled_vertices(TargetCopy& copy, const Schema& schema, const Charges& charges,
                             const std::string& target_name) {
  const std::string vertex = copy.find_doubled_vertex(charges);
  if (vertex.empty()) return;
  throw Error(
      ErrorKind::guard,
      fmt::format("{} holds {} more than once", target_name, describe_element(schema, vertex)),
      "merge the copies, or let `verify --repair` replace them with one, which loses "
      "what others added to them");
}

void warn_of_old_values(const Counts& counts, Journal& journal) {
  const std::uint64_t count = counts.vertices.created + counts.vertices.updated +
                              counts.edges.created + counts.edges.updated;
  if (count == 0) return;
  journal.warn(fmt::format("the target gets {} back as in the backup, until a whole `load` ends",
                           counted(count, "element")));
}

}  // namespace

Writer::Writer(const ManifestDocument& manifest, const Options& options, Place place,
               Journal& journal, bool rebuilds, bool rehearses)
    : manifest_(manifest),
      options_(options),
      place_(checked(std::move(place), manifest)),
      journal_(journal),
      rebuilds_(rebuilds),
      rehearses_(rehearses),
      threads_(options.threads > 0 ? options.threads
                                   : std::max(1U, std::thread::hardware_concurrency())),
      limits_(place_.target->limits()),
      ledger_(open_ledger()),
      staging_(rehearses ? private_folder(options) : place_.staging_dir,
               options.memory_limit_bytes),
      link_(*place_.target, options.retry_seconds, journal),
      pacer_(options.max_rate, journal) {
  staging_.scratch().on_piece = [&journal] { journal.poll(); };
  if (threads_ == 1) staging_.scratch().launch = std::launch::deferred;
  if (options.chunk_rows > 0) limits_.chunk_rows = options.chunk_rows;
  limits_.chunk_rows = pacer_.evened(limits_.chunk_rows);
  if (!rebuilds) settle(manifest_, ledger_.catalog().table_choices);
  bind();  // Refuses a changed identity before the target is touched.
  if (rehearses) return;
  if (!options.changes_path.empty()) feed_.emplace(options.changes_path);
  recorder_.emplace(place_.state_dir, ledger_, journal);
  watched_.emplace(place_.state_dir);
}

void Writer::keep_epochs_whole() {
  keeps_epochs_whole_ = true;
  if (options_.chunk_rows > 0) return;
  limits_.chunk_rows = place_.target->limits().chunk_rows * limits_.stretch;
  limits_.chunk_bytes *= limits_.stretch;
}

bool Writer::needs_facts(const std::string& resource) const {
  return manifest_.rgmapping && manifest_.rgmapping->unsettled_resources.contains(resource);
}

void Writer::learn(const std::map<std::string, TableFacts>& by_resource) {
  if (!manifest_.rgmapping) return;
  settle(manifest_, manifest_.rgmapping->choices, by_resource);
  place_.target->check_names(manifest_.schema);
}

Ledger Writer::open_ledger() {
  const std::size_t memory = options_.memory_limit_bytes;
  if (!rehearses_) return {place_.state_dir, Store::Access::write, memory, journal_.command()};
  if (Ledger::exists(place_.state_dir)) {
    Ledger stored(place_.state_dir, Store::Access::read, memory);
    if (stored.catalog().epoch > 0) return stored;
  }
  trial_state_.emplace(private_folder(options_), memory);
  return {trial_state_->scratch().path_of("state"), Store::Access::write, memory};
}

void Writer::note_gaps_in_feed() {
  if (rehearses_) return;
  const Catalog& catalog = ledger_.catalog();
  if (!feed_ && ChangeFeed::first_waiting(ledger_.store()) > 0) {
    journal_.warn("the ledger keeps changes of a stopped run until a run has --changes again");
  }
  if (feed_ && ledger_.has_undelivered_rows() && !catalog.is_restored &&
      catalog.promised.rows > 0 &&
      ChangeFeed::first_waiting(ledger_.store(), catalog.promised.epoch) == 0) {
    journal_.warn(fmt::format("a run without --changes began epoch {}, so {} lacks its changes",
                              catalog.promised.epoch, options_.changes_path));
  }
}

// A rehearsal sees one moment of the ledger, which a writer beside it soon leaves behind.
bool Writer::has_ledger_moved_to(const Checkpoint& found) const {
  if (!rehearses_ || found.epoch <= ledger_.catalog().promised.epoch ||
      !Ledger::exists(place_.state_dir))
    return false;
  const Ledger later(place_.state_dir, Store::Access::read, options_.memory_limit_bytes);
  const Checkpoint& promised = later.catalog().promised;
  return found.ledger == promised.ledger && found.epoch <= promised.epoch;
}

void Writer::catch_up() {
  note_gaps_in_feed();
  const Checkpoint found = link_.checkpoint();
  if (has_ledger_moved_to(found)) return;
  const bool is_new = ledger_.catalog().promised == Checkpoint();
  if (!rows_landed(ledger_.catalog(), found) ||
      (is_new && (ledger_.catalog().epoch > 0 || holds_data()))) {
    meet(found, {});
    if (rehearses_ && !trial_state_) return;
  } else if (ledger_.has_undelivered_rows()) {
    if (rehearses_ && lock_holder(place_.state_dir)) return;  // That writer is delivering it.
    journal_.note(
        fmt::format("finishing epoch {}, which a stopped run began; the counts include it",
                    ledger_.catalog().promised.epoch));
  }
  deliver();
}

void Writer::repair(const DifferenceVisitor& visit) {
  if (rows_landed(ledger_.catalog(), link_.checkpoint())) deliver();
  meet(link_.checkpoint(), visit);
  deliver();
}

bool Writer::holds_data() {
  return link_.has_any_vertex(bind().catalog.schema);
}

// Commits an epoch that leads from what the target really holds to what the ledger does.
void Writer::meet(const Checkpoint& found, const DifferenceVisitor& visit) {
  const Checkpoint promised = ledger_.catalog().promised;
  const bool is_ahead =
      std::pair(found.epoch, found.rows) > std::pair(promised.epoch, promised.rows);
  const bool has_gone_on =
      is_ahead && ledger_.catalog().is_restored && found.ledger == ledger_.catalog().ledger_id;
  const bool goes_back = has_gone_on && lets_target_go_back_;
  const bool is_anothers =
      !found.ledger.empty() && (found.ledger != promised.ledger || is_ahead) && !goes_back;
  const bool may_take_over = options_.take_over || has_gone_on;
  if (is_anothers && found.ledger == promised.ledger && !may_take_over) {
    throw Error(ErrorKind::guard,
                fmt::format("{} holds a later checkpoint than the ledger in {}, which is an old "
                            "copy or has lost its end",
                            place_.target_name, place_.state_dir),
                "if nothing else writes this graph, run `load --take-over`");
  }
  if (is_anothers && (!may_take_over || has_met_target_)) {
    throw Error(ErrorKind::guard,
                fmt::format("{} holds the checkpoint of another ledger than the one in {}",
                            place_.target_name, place_.state_dir),
                "name its state folder with --state-dir; if that is lost and nothing else writes "
                "this graph, `restore` a backup or add --take-over");
  }
  const bool is_new = promised == Checkpoint();
  // With no checkpoint, nothing says that what the ledger lacks was ever Reknit's.
  const bool is_unmarked = found.ledger.empty() && !visit && !rehearses_ && holds_data();
  const bool adopts = (is_anothers || is_new || is_unmarked) && (is_new || !rebuilds_);
  const bool may_commit = !rehearses_ || trial_state_;
  if (has_gone_on && adopts && !may_commit) {
    throw Error(ErrorKind::guard,
                "a plan cannot foresee how a restored ledger meets a newer target",
                "run `load` first; `verify` shows where the two differ");
  }
  if (adopts && !may_commit) {
    throw Error(ErrorKind::guard,
                "a plan cannot foresee a take-over by a ledger that has been used",
                "plan with an empty --state-dir to see what a new ledger would do");
  }
  if (adopts) {
    journal_.note(fmt::format("adopting what {} already holds", place_.target_name));
  } else if (goes_back) {
    journal_.note(fmt::format("taking {} back to the restored ledger", place_.target_name));
  } else if (found != promised) {
    journal_.note(
        fmt::format("{} is behind the ledger, and is brought up from it", place_.target_name));
  }

  journal_.begin("scan");
  link_.forget_prepared();
  const Binding binding = bind();
  Catalog catalog = adopts || goes_back ? binding.catalog : ledger_.catalog();
  catalog.epoch = std::max(catalog.epoch, found.ledger == catalog.ledger_id ? found.epoch : 0);
  TargetCopy copy(staging_.scratch());
  link_.copy(catalog.schema, copy);
  if (!visit) {
    refuse_doubled_vertices(copy, catalog.schema, binding.charges(catalog), place_.target_name);
  }
  if (adopts) {
    Epoch adoption(ledger_.store(), catalog, staging_.scratch());
    for (const std::string& warning : adopt(adoption, binding, copy, is_anothers))
      journal_.warn(warning);
    adoption.target_checkpoint = found;
    ledger_.commit(adoption, threads_);
    catalog = ledger_.catalog();
  }

  Epoch epoch(ledger_.store(), catalog, staging_.scratch(), logs_changes());
  if (found != promised || is_new || ledger_.has_undelivered_rows())
    epoch.target_checkpoint = found;
  Mender mender(epoch);
  mender.forget_stale_notes(copy);
  const bool is_behind = found.ledger == promised.ledger && found != promised && !adopts;
  const Charges charges = goes_back   ? charges_of_own_work(binding, catalog)
                          : is_behind ? charges_of_older_work(binding, catalog)
                                      : binding.charges(catalog);
  Comparison{ledger_.store(), catalog, charges}.run(copy, [&](const Difference& difference) {
    using Kind = Difference::Kind;
    if (adopts && (difference.kind == Kind::extra || difference.kind == Kind::stranger)) {
      return epoch.writes.put(Table::foreign, difference.element, marker);
    }
    if (visit) visit(catalog.schema, difference);
    mender.mend(difference);
  });
  mender.finish();
  if (has_gone_on && adopts) warn_of_old_values(epoch.tally.total(), journal_);
  if (may_commit) {
    ledger_.commit(epoch, threads_);
  } else {
    journal_.report() += epoch.tally.total();
  }
}

void Writer::deliver() {
  has_met_target_ = true;
  for (int attempt = 0; ledger_.has_undelivered_rows(); ++attempt) {
    check_setbacks(attempt);
    journal_.begin("write");
    // Other epochs may empty a table or a column, which the target then drops.
    if (!keeps_epochs_whole_) link_.forget_prepared();
    Report& report = journal_.report();
    // What an epoch did counts once, however often it has to be sent.
    Counts changes = attempt == 0 ? ledger_.catalog().promised_counts : Counts();
    changes.records = {};
    report += changes;
    if (rehearses_) return;
    watched_->announce(ledger_);
    const bool has_landed = Courier(ledger_, link_, limits_, pacer_, staging_.scratch(), journal_,
                                    options_.memory_limit_bytes)
                                .deliver(keeps_epochs_whole_);
    const auto look = [&] { return link_.checkpoint(); };
    if (const auto kept =
            has_landed ? ledger_.finish_delivery(link_, look, staging_.scratch()) : std::nullopt) {
      report.vertices.deleted -= std::min(*kept, report.vertices.deleted);
    } else {
      meet(look(), {});
    }
  }
  if (ledger_.catalog().is_restored && !rehearses_) ledger_.note_target_met(staging_.scratch());
  if (feed_) feed_->drain(ledger_, staging_.scratch());
}

void Writer::commit(Epoch& epoch) {
  journal_.begin("commit");
  // An older target has vertices that Reknit has removed since, and they would pass for others'.
  if (!rehearses_ && epoch.writes.touches(Table::foreign) &&
      link_.checkpoint() != ledger_.catalog().promised) {
    catch_up();
    throw Error(ErrorKind::transient,
                place_.target_name + " went back to an older state while the run was comparing",
                "it has been brought up again; repeat the command");
  }
  Report& report = journal_.report();
  report += Counts{.records = epoch.tally.total().records};
  report.key_only_vertices += epoch.tally.key_only_vertices;
  report.disagreeing_vertices += epoch.tally.disagreeing_vertices;
  for (auto& [name, resource] : report.resources) {
    resource += epoch.tally[epoch.catalog.find_resource(name).value()];
  }
  if (rehearses_) {
    Counts changes = epoch.tally.total();
    changes.records = {};
    report += changes;
    return;
  }
  ledger_.commit(epoch, threads_);
  deliver();
}

void Writer::refuse_waiting_changes() const {
  if (feed_ || ChangeFeed::first_waiting(ledger_.store()) == 0) return;
  throw Error(ErrorKind::guard,
              "the ledger keeps changes of a stopped run, which may hold the values to erase",
              "add --changes FILE to get them, or --changes /dev/null to drop them");
}

void Writer::purge() {
  journal_.begin("erase");
  ledger_.purge();
  recorder_->forget_failures();
  staging_.finish();
}

void Writer::note_following(const FollowStatus& status) {
  if (recorder_) recorder_->following(status);
}

void Writer::note_failure(const Error& error) {
  if (recorder_) recorder_->fail(error);
}

Report Writer::finish() {
  if (recorder_) recorder_->finish();
  Report& report = journal_.report();
  report.epoch = ledger_.catalog().epoch;
  report.unapplied = ledger_.unapplied().size();
  report.work.ledger_rows_read = ledger_.store().rows_read();
  report.work.ledger_bytes_written = ledger_.store().bytes_written();
  if (report.unapplied > 0) {
    journal_.warn(
        fmt::format("the target refused {}; `rejects` lists them, and each run tries them again",
                    counted(report.unapplied, "element")));
  }
  return journal_.finish();
}

Report with_writer(const ManifestDocument& manifest, const Options& options,
                   std::string_view command, const std::function<void(Writer&, Journal&)>& work,
                   bool rebuilds) {
  Journal journal(options.observer, command);
  journal.begin("open");
  Writer writer(manifest, options, Place(manifest, options), journal, rebuilds);
  try {
    work(writer, journal);
  } catch (const Error& error) {
    writer.note_failure(error);
    throw;
  }
  return writer.finish();
}

}  // namespace reknit
