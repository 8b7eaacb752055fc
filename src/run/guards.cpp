#include "run/guards.h"

#include <fmt/core.h>

#include <cmath>

#include "core/text.h"

namespace reknit {
namespace {

// A share of a small graph says nothing about a truncated source.
constexpr std::uint64_t removals_always_allowed = 10;

}  // namespace

std::optional<Refusal> find_refusal(const Epoch& epoch, const Catalog& before,
                                    const EpochPlan& plan, const RunOptions& run) {
  const Tally& tally = epoch.tally;
  const std::uint64_t rejected = tally.total().records.rejected();
  if (run.max_rejects && rejected > *run.max_rejects) {
    return Refusal{fmt::format("the run rejects {}, which is more than --max-rejects {}",
                               counted(rejected, "record"), *run.max_rejects),
                   "`plan --records FILE` names them; without the limit the rest load, and "
                   "`rejects` gives the reasons"};
  }
  if (run.rebuild) return std::nullopt;

  std::optional<Refusal> refusal;
  const auto check_share = [&](std::uint64_t removed, std::uint64_t total,
                               const std::string& what) {
    if (refusal || removed <= removals_always_allowed) return;
    const double share = static_cast<double>(removed) / static_cast<double>(total);
    if (share <= run.max_delete_share) return;
    refusal = {
        fmt::format("the run would remove {} of the {} {}, which is more than --max-delete {:g}%",
                    removed, total, what, run.max_delete_share * 100),
        fmt::format("if the source is complete, run again with --max-delete {:g}%",
                    std::min(100.0, std::floor(share * 100) + 1))};
  };
  const Schema& schema = before.schema;
  for (const ResourcePlan& resource : plan.resources) {
    const ResourceEntry& entry = before[resource.id];
    if (entry.name == adopted_resource_name) continue;
    const std::string_view owners =
        resource.ownership == Ownership::element ? "vertices and edges" : "owners";
    check_share(tally.pruned_owners[index_of(resource.id)], entry.owners,
                fmt::format("{} of resource '{}'", owners, entry.name));
  }
  for (std::size_t type = 0; type < schema.edges.size(); ++type) {
    if (schema.edges[type].status != TypeStatus::current) continue;
    check_share(tally.removed_edges[type], before.edge_totals[type],
                schema.describe(schema.edges[type]) + " edges");
  }
  // Adopted owners all go once records have taken their place, so what counts is the vertices.
  for (std::size_t type = 0; plan.collects_adopted && type < schema.vertices.size(); ++type) {
    check_share(tally.removed_vertices[type], before.vertex_totals[type].in_graph,
                "adopted " + schema.vertices[type].name + " vertices");
  }
  return refusal;
}

}  // namespace reknit
