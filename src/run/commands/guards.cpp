#include "run/commands/guards.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"

namespace reknit {
namespace {

// A share of a small graph says nothing about a truncated source.
constexpr std::uint64_t removals_always_allowed = 10;

bool is_renewed(const ResourceEntry& entry) {
  return entry.is_replaced && !entry.is_free;
}

}  // namespace

std::optional<Refusal> find_refusal(const Epoch& epoch, const Catalog& before,
                                    const EpochPlan& plan, const RunOptions& run,
                                    const std::string& manifest) {
  const Tally& tally = epoch.tally;
  const std::uint64_t rejected = tally.total().records.rejected();
  if (run.max_rejects && rejected > *run.max_rejects) {
    return Refusal{fmt::format("the run rejects {}, which is more than --max-rejects {}",
                               counted(rejected, "record"), *run.max_rejects),
                   "`plan --records FILE` names them; without the limit the rest load, and "
                   "`rejects` gives the reasons",
                   true};
  }
  if (run.rebuild &&
      (plan.rebuilds || std::any_of(before.resources.begin(), before.resources.end(), is_renewed)))
    return std::nullopt;
  bool drops_resources = false;
  for (std::size_t index = 0; index < before.resources.size(); ++index) {
    const ResourceEntry& entry = before.resources[index];
    if (tally.pruned_owners[index] == 0 || plan.find(static_cast<ResourceId>(index)) != nullptr)
      continue;
    drops_resources = true;
    if (run.rebuild || entry.manifest == manifest) continue;
    return Refusal{
        fmt::format("the run would remove all that resource '{}' of the manifest '{}' wrote",
                    entry.name, entry.manifest),
        "one manifest keeps a graph: put the resources of both in one, or name another "
        "--target; if this one is meant to replace it, run `load --rebuild`"};
  }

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
  // The owners of these all go, and others may take their place, so what counts is the vertices.
  for (std::size_t type = 0;
       (plan.collects_adopted || drops_resources) && type < schema.vertices.size(); ++type) {
    if (schema.vertices[type].status != TypeStatus::current) continue;
    check_share(
        tally.removed_vertices[type], before.vertex_totals[type].in_graph,
        (plan.collects_adopted ? "adopted " : "") + schema.vertices[type].name + " vertices");
  }
  return refusal;
}

}  // namespace reknit
