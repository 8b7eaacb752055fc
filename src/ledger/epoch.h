#pragma once

#include <map>
#include <set>
#include <string>

#include "ledger/catalog.h"
#include "ledger/change_log.h"
#include "ledger/deltas.h"
#include "ledger/departures.h"
#include "ledger/hidden.h"
#include "ledger/intake.h"
#include "ledger/outbox.h"
#include "ledger/plan.h"
#include "ledger/store/store.h"

namespace reknit {

// The value of a row that only marks its key.
inline constexpr std::string_view marker = "1";

// One step of the ledger while it is worked out. Nothing is stored until Ledger::commit().
struct Epoch {
  // `next_catalog` is the ledger's, brought up to the run's manifest.
  Epoch(const Store& ledger_store, Catalog next_catalog, Scratch& run_scratch,
        bool logs_changes = false);

  // Runs the stages below, in their order.
  void work_out(const EpochPlan& plan, Intake& intake, GraphProbe& probe);

  // It will not be committed, so it keeps no rows, and counts its changes by type.
  void only_rehearse();

  // Notes a change to the graph. An update gives the properties before and after. A creation
  // gives them if changes are logged.
  void count(Change change, std::string_view element, ResourceId resource,
             std::string_view before = {}, std::string_view after = {}) {
    count(tally, change, element, resource, before, after);
  }
  void count(Tally& counts, Change change, std::string_view element, ResourceId resource,
             std::string_view before = {}, std::string_view after = {});
  // Has the target asked about the vertices that these claims await and no resource writes.
  void note_external_vertices(const EpochPlan& plan, std::string_view claims, ResourceId resource);

  const Store& store;
  Scratch& scratch;
  Catalog catalog;
  Writes writes;
  OutboxWriter outbox;
  Departures departures;
  std::optional<ChangeLog> changes;
  Tally tally;
  // False if at most the ranks of upserted values moved, which alone is not worth an epoch.
  bool changes_owners = false;
  // Set if the epoch starts from where the target was found, whatever was promised before.
  std::optional<Checkpoint> target_checkpoint;

  // From one stage to the next.
  Deltas deltas;
  std::set<std::string> held_edge_ids;  // Owners that are such an id alone, and have a fault.
  std::set<RecordId> overtaken_faults;  // Invalid events whose owners have moved on.
  Sorter waiting;
  Sorter external_vertices;
  const HiddenVertices hidden_before;
  HiddenVertices hidden_after;
  std::map<std::string, ResourceId> hidden_or_shown;
};

// Admission: decides which owners change, and turns that into deltas.
void merge_owners(Epoch& epoch, const EpochPlan& plan, Intake& intake, GraphProbe& probe);
void settle_edge_ids(Epoch& epoch, const EpochPlan& plan, Intake& intake);
void keep_rejections(Epoch& epoch, const EpochPlan& plan, Intake& intake);
// The fold: turns deltas into rows for the target, whatever the history.
void answer_lookups(Epoch& epoch, const EpochPlan& plan, GraphProbe& probe);
void attach_found_values(Epoch& epoch);
void fold_vertices(Epoch& epoch, const EpochPlan& plan, GraphProbe& probe);
void settle_waiting_edges(Epoch& epoch, const EpochPlan& plan, Intake& intake);
[[nodiscard]] Tally fold_edges(Epoch& epoch);

// The patch that turns one value into another. It repeats the properties that stay, so that it
// also restores an element which someone has removed from the target.
std::string patch_between(std::string_view before, std::string_view after);
// Stands for a value that may have any of the type's properties, so that a patch names them all.
std::string all_unknown(const ElementType& type, std::string_view known);

}  // namespace reknit
