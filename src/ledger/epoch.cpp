#include "ledger/epoch.h"

#include <algorithm>
#include <utility>

#include "core/element_json.h"
#include "core/lookup.h"
#include "core/properties.h"

namespace reknit {

namespace {

constexpr std::size_t examples_per_change = 3;

void retry_unapplied(Epoch& epoch) {
  Cursor rows = epoch.store.cursor(Table::unapplied);
  for (rows.seek({}); rows.valid(); rows.next()) {
    epoch.deltas.add(static_cast<Delta::Kind>(rows.value()[0]), rows.key(), {});
    epoch.writes.erase(Table::unapplied, rows.key());
  }
}

}  // namespace

const ResourcePlan* EpochPlan::find(ResourceId id) const {
  const auto found = std::find_if(resources.begin(), resources.end(),
                                  [&](const auto& plan) { return plan.id == id; });
  return found != resources.end() ? &*found : nullptr;
}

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
      external_vertices(scratch),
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
  settle_edge_ids(*this, plan, intake);
  keep_rejections(*this, plan, intake);
  if (!plan.adopts) retry_unapplied(*this);
  answer_lookups(*this, plan, probe);
  fold_vertices(*this, plan, probe);
  settle_waiting_edges(*this, plan, intake);
  fold_edges(*this);
  for (ResourceEntry& entry : catalog.resources) entry.is_free = entry.is_replaced;
  for (const Intake::Block& block : intake.blocks()) {
    RecordCounts& counts = tally[block.resource].records;
    for (const Outcome outcome : block.outcomes) ++counts[outcome];
  }
}

void Epoch::count(Change change, std::string_view element, ResourceId resource,
                  std::string_view before, std::string_view after) {
  ChangeCounts& counts = is_edge(element) ? tally[resource].edges : tally[resource].vertices;
  ++(change == Change::created   ? counts.created
     : change == Change::updated ? counts.updated
                                 : counts.deleted);
  if (change == Change::deleted)
    ++(is_edge(element) ? tally.removed_edges : tally.removed_vertices)[type_of(element)];
  if (!tally.by_type) return;

  const Schema& schema = catalog.schema;
  const ElementType& type = element_type(schema, element);
  PlannedChange& planned =
      (*tally.by_type)[{std::string(element.substr(0, element_prefix_size)), change}];
  if (++planned.count > examples_per_change) return;
  planned.change = change;
  planned.type =
      is_edge(element) ? schema.describe(schema[EdgeTypeId{type_of(element)}]) : type.name;
  std::string& example = planned.examples.emplace_back(describe_element(schema, element));
  std::string_view separator = ": ";
  zip_properties(before, after, [&](PropertyId id, auto old_value, auto new_value) {
    if (old_value != new_value)
      example.append(std::exchange(separator, ", ")).append(type.property(id).name);
  });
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
