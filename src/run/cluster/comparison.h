#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/cluster/handover.h"
#include "run/cluster/ledger_copy.h"
#include "run/cluster/shares.h"
#include "run/inputs.h"
#include "run/writer.h"

namespace reknit::cluster {

// The committer's side of a run on a cluster. The run calls these in their order.
class Comparison {
 public:
  Comparison(Cluster& cluster, Writer& writer, std::string state_dir, const RunOptions& run,
             Journal& journal);

  // Has the cluster compare what it can read, and puts what passed in the place of those inputs.
  // The relations that records name join the binding's catalog.
  void take_over(std::vector<Input>& inputs, Binding& binding, Intake& intake);
  void add_notices(CastNotices& notices) const;
  void add_unseen_owners(EpochPlan& plan);
  // Adds the records that were left out to the epoch's counts. Returns false if some of them lose
  // an edge's end in it, which only they can report: the run must then begin again, and gets them.
  [[nodiscard]] bool accept(Epoch& epoch, Intake& intake);
  // After the commit. If it fails, the run has still done its work, and the next makes up for it.
  void update_copy();

 private:
  void refresh_copy(std::string_view reason);
  void run_job(const Shares& all, const Brief& brief);
  bool add_relations(Binding& binding, Brief& brief) const;
  bool ask_for_blocked_owners(Epoch& epoch, Intake& intake);

  Cluster& cluster_;
  Writer& writer_;
  std::string state_dir_;
  const RunOptions& run_;
  Journal& journal_;
  LedgerCopy copy_;
  bool is_copy_open_ = false;
  bool is_copy_fresh_ = false;
  bool is_repeated_ = false;
  std::optional<Handover> handover_;  // None if the cluster can read nothing.
  std::vector<ResourceId> resource_ids_;
};

}  // namespace reknit::cluster
