#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/table_facts.h"
#include "ledger/ledger.h"
#include "manifest/document.h"
#include "reknit/options.h"
#include "run/binding.h"
#include "run/journal.h"
#include "run/link.h"
#include "run/place.h"
#include "run/staging.h"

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

  Report finish();

 private:
  void deliver();
  void meet(const Checkpoint& found, const DifferenceVisitor& visit);
  bool holds_data();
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
  bool keeps_epochs_whole_ = false;
  bool has_met_target_ = false;  // From then on, another ledger's checkpoint is a live rival's.
};

}  // namespace reknit
