#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/table_facts.h"
#include "ledger/ledger.h"
#include "manifest/document.h"
#include "reknit/options.h"
#include "run/binding.h"
#include "run/change_feed.h"
#include "run/journal.h"
#include "run/link.h"
#include "run/pacer.h"
#include "run/place.h"
#include "run/run_recorder.h"
#include "run/staging.h"
#include "run/watch.h"

namespace reknit {

using DifferenceVisitor = std::function<void(const Schema&, const Difference&)>;

// What every command that writes has in common: the ledger under its lock, and a target that is
// kept in step with it.
class Writer {
 public:
  // One that `rehearses` takes no lock, changes neither ledger nor target, and reports what it
  // would.
  Writer(const ManifestDocument& manifest, const Options& options, Place place, Journal& journal,
         bool rebuilds = false, bool rehearses = false);

  const Ledger& ledger() const { return ledger_; }
  const Target& target() const { return *place_.target; }
  Link& link() { return link_; }
  Staging& staging() { return staging_; }
  const TargetLimits& limits() const { return limits_; }
  unsigned threads() const { return threads_; }
  const Pacer& pacer() const { return pacer_; }
  // What each epoch must be told.
  bool logs_changes() const { return feed_.has_value(); }

  // An RGMapping is here as far as its tables are settled.
  const ManifestDocument& manifest() const { return manifest_; }
  // Whether an RGMapping must learn of this table before any of its rows is cast.
  bool needs_facts(const std::string& resource) const;
  // Settles these tables, and the next epoch records that. What is settled stays, so a table that
  // is learned again only gains columns. Call between epochs, and bind() again. The manifest's
  // resources and connectors stay where they are. Throws a `manifest` error, and changes nothing,
  // if the mapping leaves to a table what its facts do not say.
  void learn(const std::map<std::string, TableFacts>& by_resource);

  Binding bind() const { return {manifest_, ledger_.catalog(), rebuilds_}; }
  // Brings the target up to the ledger, from wherever it is. Call before working out an epoch.
  void catch_up();
  // Commits the epoch, delivers it, and adds it to the report.
  void commit(Epoch& epoch);
  // Commits what has no bearing on the graph, which is no epoch.
  void commit_asides(Writes& writes) { ledger_.commit_asides(writes, threads_); }
  // From now on readers see each epoch whole, as far as the target allows.
  void keep_epochs_whole();
  // Makes the target equal the ledger, whatever its checkpoint says.
  void repair(const DifferenceVisitor& visit);

  // Where the target is ahead of a restored ledger, it is taken back to that, and not adopted.
  void let_target_go_back() { lets_target_go_back_ = true; }
  // Throws a `guard` error if changes wait for a feed, and this writer has none.
  void refuse_waiting_changes() const;
  // Leaves in no file of the state folder what the ledger has erased.
  void purge();

  // For the history of runs.
  void note_following(const FollowStatus& status);
  void note_failure(const Error& error);
  Report finish();

 private:
  void deliver();
  void meet(const Checkpoint& found, const DifferenceVisitor& visit);
  bool holds_data();
  void note_gaps_in_feed();
  bool has_ledger_moved_to(const Checkpoint& found) const;
  Ledger open_ledger();

  ManifestDocument manifest_;
  const Options& options_;
  Place place_;
  Journal& journal_;
  bool rebuilds_;
  bool rehearses_;
  unsigned threads_;
  TargetLimits limits_;
  std::optional<Staging> trial_state_;  // Where a rehearsal keeps a ledger if there is none yet.
  Ledger ledger_;
  Staging staging_;
  Link link_;
  Pacer pacer_;
  std::optional<ChangeFeed> feed_;
  std::optional<RunRecorder> recorder_;
  std::optional<Watched> watched_;
  bool keeps_epochs_whole_ = false;
  bool lets_target_go_back_ = false;
  bool has_met_target_ = false;  // From then on, another ledger's checkpoint is a live rival's.
};

// Does a command's work with a writer, and gives the report.
Report with_writer(const ManifestDocument& manifest, const Options& options,
                   std::string_view command, const std::function<void(Writer&, Journal&)>& work,
                   bool rebuilds = false);

}  // namespace reknit
