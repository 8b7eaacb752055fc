#include <algorithm>

#include "core/element.h"
#include "ledger/epoch.h"
#include "ledger/fold.h"
#include "ledger/refusal.h"

namespace reknit {
namespace {

// Edges lie in order of source, so those into a vertex take a pass over their type. That is paid
// only when `delete` hides a vertex which other records still name, and when it comes back.
void touch_edges_of_hidden_vertices(Epoch& epoch) {
  const Schema& schema = epoch.catalog.schema;
  const auto& vertices = epoch.hidden_or_shown;
  Fold stored(epoch.store, Table::edge);
  const auto touch_under = [&](const std::string& prefix) {
    while (const Folded* edge = stored.read_next(schema, prefix)) {
      const EdgeEnds ends = ends_of(schema, edge->element);
      auto end = vertices.find(ends.source);
      if (end == vertices.end()) end = vertices.find(ends.target);
      if (end != vertices.end()) epoch.deltas.add(Delta::Kind::touch, edge->element, end->second);
    }
  };
  for (std::size_t index = 0; index < schema.edges.size(); ++index) {
    const auto type = static_cast<EdgeTypeId>(index);
    const auto is_of_type = [](const auto& entry, VertexTypeId end_type) {
      return VertexTypeId{type_of(entry.first)} == end_type;
    };
    if (std::any_of(vertices.begin(), vertices.end(),
                    [&](const auto& entry) { return is_of_type(entry, schema[type].target); })) {
      touch_under(make_element(type));
      continue;
    }
    for (const auto& entry : vertices) {
      if (is_of_type(entry, schema[type].source))
        touch_under(make_element(type, key_of(entry.first)));
    }
  }
}

void settle(Epoch& epoch, const Folded& edge, Tally& tally, std::vector<std::uint64_t>& totals) {
  const Schema& schema = epoch.catalog.schema;
  const std::uint16_t type = type_of(edge.element);
  const bool existed = edge.before.is_claimed() && !epoch.hidden_before.hides(schema, edge.element);
  const bool exists = edge.after.is_claimed() && !epoch.hidden_after.hides(schema, edge.element);

  if (exists && !existed) {
    // A rewrite doubts the target, which may have the edge already.
    if (edge.is_rewritten) {
      epoch.outbox.add(
          Phase::merge_edges, edge.element,
          patch_between(possibly_held(epoch, edge.element, {}), edge.after.properties));
    } else {
      epoch.outbox.add(Phase::create_edges, edge.element, edge.after.properties);
    }
    epoch.count(tally, Change::created, edge.element, edge.resource, {}, edge.after.properties);
    ++totals[type];
  } else if (existed && !exists) {
    const bool is_replaced = schema.edges[type].status == TypeStatus::replaced;
    epoch.outbox.add(is_replaced ? Phase::retire_edges : Phase::remove_edges, edge.element);
    epoch.count(tally, Change::deleted, edge.element, edge.resource);
    --totals[type];
  } else if (exists) {
    const bool differs = edge.before.properties != edge.after.properties;
    if (differs)
      epoch.count(tally, Change::updated, edge.element, edge.resource, edge.before.properties,
                  edge.after.properties);
    if (!differs && !edge.is_rewritten) return;
    const std::string before = edge.is_rewritten
                                   ? possibly_held(epoch, edge.element, edge.before.properties)
                                   : edge.before.properties;
    epoch.outbox.add(Phase::merge_edges, edge.element,
                     patch_between(before, edge.after.properties));
  } else if (edge.is_rewritten) {
    epoch.outbox.add(Phase::remove_edges, edge.element);
  }
}

}  // namespace

Tally fold_edges(Epoch& epoch) {
  // Counters of its own, since the vertex fold may be running on another core.
  Tally tally(epoch.catalog, epoch.tally.by_type.has_value());
  std::vector<std::uint64_t> totals = epoch.catalog.edge_totals;
  if (!epoch.hidden_or_shown.empty()) touch_edges_of_hidden_vertices(epoch);
  Fold fold(epoch.store, Table::edge);
  for (SortedReader deltas = epoch.deltas.edges().read(); deltas.valid();) {
    settle(epoch, fold.apply(deltas, epoch.writes), tally, totals);
    fold.save_header(epoch.writes);
  }
  epoch.deltas.edges().clear();
  epoch.catalog.edge_totals = std::move(totals);
  return tally;
}

}  // namespace reknit
