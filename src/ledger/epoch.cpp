#include "ledger/epoch.h"

#include <future>
#include <utility>

#include "core/element.h"
#include "core/lookup.h"
#include "core/properties.h"
#include "ledger/erasure.h"
#include "ledger/refusal.h"

namespace reknit {

namespace {

void retry_unapplied(Epoch& epoch) {
  Cursor rows = epoch.store.cursor(Table::unapplied);
  for (rows.seek({}); rows.valid(); rows.next()) {
    epoch.deltas.add(RefusalRow::from(rows.value()).retry, rows.key(), {});
    epoch.writes.erase(Table::unapplied, rows.key());
  }
}

// The vertex fold has a bearing on edges only through owners that wait, and deleted vertices.
bool can_fold_side_by_side(Epoch& epoch) {
  constexpr std::uint64_t least_bytes_worth_a_thread = 64 << 10;
  if (epoch.changes) return false;  // Both would write to the one log.
  if (epoch.deltas.edges().size_bytes() < least_bytes_worth_a_thread) return false;
  Cursor awaited = epoch.store.cursor(Table::awaited);
  awaited.seek({});
  return !awaited.valid() && epoch.waiting.size_bytes() == 0 && epoch.hidden_before.empty() &&
         epoch.hidden_after.empty();
}

}  // namespace

Epoch::Epoch(const Store& ledger_store, Catalog next_catalog, Scratch& run_scratch,
             bool logs_changes)
    : store(ledger_store),
      scratch(run_scratch),
      catalog(std::move(next_catalog)),
      writes(scratch),
      outbox(writes, ++catalog.epoch),
      departures(store, writes, catalog),
      tally(catalog, false),
      deltas(scratch),
      waiting(scratch),
      external_vertices(scratch),
      hidden_before(store),
      hidden_after(hidden_before) {
  if (logs_changes) changes.emplace(writes, catalog.epoch);
}

void Epoch::work_out(const EpochPlan& plan, Intake& intake, GraphProbe& probe) {
  if (!plan.erased.empty()) erase_traces(*this, plan);
  merge_owners(*this, plan, intake, probe);
  settle_edge_ids(*this, plan, intake);
  keep_rejections(*this, plan, intake);
  if (!plan.adopts) retry_unapplied(*this);
  answer_lookups(*this, plan, probe);
  std::future<Tally> edges =
      std::async(can_fold_side_by_side(*this) ? scratch.launch : std::launch::deferred, fold_edges,
                 std::ref(*this));
  fold_vertices(*this, plan, probe);
  settle_waiting_edges(*this, plan, intake);
  tally.add_edges(edges.get());
  departures.close();
  for (ResourceEntry& entry : catalog.resources) entry.is_free = entry.is_replaced;
  for (const Intake::Block& block : intake.blocks()) {
    RecordCounts& counts = tally[block.resource].records;
    for (const Outcome outcome : block.outcomes) ++counts[outcome];
  }
}

void Epoch::count(Tally& counts, Change change, std::string_view element, ResourceId resource,
                  std::string_view before, std::string_view after) {
  counts.count(catalog.schema, change, element, resource, before, after);
  if (change == Change::deleted && !is_edge(element)) departures.add(element);
  if (changes) changes->add(catalog.schema, change, element, after);
}

void Epoch::only_rehearse() {
  tally.by_type.emplace();
  writes.drop_all_to_come();
}

void Epoch::note_external_vertices(const EpochPlan& plan, std::string_view claims,
                                   ResourceId resource) {
  if (plan.external_types.empty()) return;
  for_each_claim(claims, [&](const Claim& claim) {
    if (claim.has(claim::awaits) && !is_lookup(claim.element) &&
        plan.external_types.contains(VertexTypeId{type_of(claim.element)})) {
      external_vertices.add(claim.element, make_owner_id(resource));
    }
  });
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
