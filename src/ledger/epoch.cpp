#include "ledger/epoch.h"

#include "core/properties.h"

namespace reknit {

namespace {

void retry_unapplied(Epoch& epoch) {
  Cursor rows = epoch.store.cursor(Table::unapplied);
  for (rows.seek({}); rows.valid(); rows.next()) {
    const bool was_removal = static_cast<Operation>(rows.value()[0]) == Operation::remove_vertices;
    epoch.deltas.add(was_removal ? Delta::Kind::expel : Delta::Kind::rewrite, rows.key(), {});
    epoch.writes.erase(Table::unapplied, rows.key());
  }
}

}  // namespace

Counts Tally::total() const {
  Counts sum;
  for (const Counts& counts : by_resource) sum += counts;
  return sum;
}

Epoch::Epoch(const Store& ledger_store, Catalog next_catalog, Scratch& run_scratch)
    : store(ledger_store),
      scratch(run_scratch),
      catalog(std::move(next_catalog)),
      writes(scratch),
      outbox(writes, ++catalog.epoch),
      deltas(scratch),
      waiting(scratch),
      hidden_before(store),
      hidden_after(hidden_before) {
  // A run with no resources still credits its changes to the first.
  tally.by_resource.resize(catalog.resources.size() + 1);
  tally.pruned_owners.resize(catalog.resources.size());
  tally.removed_vertices.resize(catalog.schema.vertices.size());
  tally.removed_edges.resize(catalog.schema.edges.size());
}

void Epoch::work_out(const EpochPlan& plan, Intake& intake, GraphProbe& probe) {
  merge_owners(*this, plan, intake, probe);
  keep_rejections(*this, plan, intake);
  if (!plan.adopts) retry_unapplied(*this);
  fold_vertices(*this, plan, probe);
  settle_waiting_edges(*this, plan, intake);
  fold_edges(*this);
  for (const Intake::Block& block : intake.blocks()) {
    RecordCounts& counts = tally[block.resource].records;
    for (const Outcome outcome : block.outcomes) ++counts[outcome];
  }
}

std::string all_unknown(const ElementType& type, std::string_view known) {
  std::string properties;
  for (std::size_t index = 0; index < type.properties.size(); ++index) {
    const auto id = static_cast<PropertyId>(index);
    if (type.is_key(id) || type.property(id).dropped) continue;
    put_property(properties, id, {});
    put_null(properties);
  }
  overlay_properties(properties, known);
  return properties;
}

std::string patch_between(std::string_view before, std::string_view after) {
  std::string patch;
  zip_properties(before, after, [&](PropertyId id, std::string_view, std::string_view value) {
    put_property(patch, id, value);
    if (value.empty()) put_null(patch);
  });
  return patch;
}

}  // namespace reknit
