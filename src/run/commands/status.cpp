#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>

#include "core/clock.h"
#include "core/text.h"
#include "ledger/history.h"
#include "ledger/store/lock.h"
#include "manifest/rgmapping/rgmapping.h"
#include "reknit/graph.h"
#include "run/change_feed.h"
#include "run/follow/stream_table.h"
#include "run/viewer.h"

namespace reknit {
namespace {

constexpr std::size_t positions_per_group = 5;
constexpr std::size_t most_reject_groups = 200;

std::uint64_t bytes_in_folder(const std::string& folder) {
  std::uint64_t bytes = 0;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(folder, error)) {
    const std::uint64_t size = file.file_size(error);
    if (!error) bytes += size;
  }
  return bytes;
}

void count_types(const Catalog& catalog, Status& status) {
  const Schema& schema = catalog.schema;
  const auto is_shown = [](const ElementType& type, std::uint64_t count) {
    return type.status == TypeStatus::current || count > 0;
  };
  for (std::size_t index = 0; index < schema.vertices.size(); ++index) {
    const std::uint64_t count = catalog.vertex_totals[index].in_graph;
    if (is_shown(schema.vertices[index], count))
      status.vertices.push_back({schema.vertices[index].name, count});
  }
  for (std::size_t index = 0; index < schema.edges.size(); ++index) {
    const EdgeType& type = schema.edges[index];
    const std::uint64_t count = catalog.edge_totals[index];
    if (is_shown(type, count))
      status.edges.push_back(
          {schema[type.source].name, type.name, schema[type.target].name, count});
  }
}

void list_resources(const Ledger& ledger, const ManifestDocument& manifest, Status& status) {
  const Catalog& catalog = ledger.catalog();
  Cursor digests = ledger.store().cursor(Table::digest);
  for (std::size_t index = 0; index < catalog.resources.size(); ++index) {
    const ResourceEntry& entry = catalog.resources[index];
    if (entry.is_replaced || entry.name == edge_id_resource_name) continue;
    if (entry.name == adopted_resource_name) {
      if (entry.owners == 0) continue;
      status.alerts.push_back(
          fmt::format("{} adopted from the target will stay until a whole `load`",
                      counted(entry.owners, "element")));
      continue;
    }
    // All owners of a resource that the manifest has dropped are behind it.
    const auto mapped =
        std::find_if(manifest.resources.begin(), manifest.resources.end(),
                     [&](const Resource& other) { return other.name == entry.name; });
    Status::Resource resource{entry.name, entry.owners};
    const std::string prefix = make_owner_id(static_cast<ResourceId>(index));
    for (digests.seek(prefix); digests.has_prefix(prefix); digests.next()) {
      ByteReader in(digests.value());
      const OwnerDigest digest = OwnerDigest::take(in);
      if (mapped == manifest.resources.end() ||
          (digest.mapping != mapped->fingerprint && !digest.is_remnant)) {
        ++resource.behind;
      }
    }
    for (const SourcePosition& position : entry.positions) {
      if (!position.shown.empty()) resource.positions.push_back(position.shown);
    }
    if (resource.behind > 0) {
      status.alerts.push_back(fmt::format("'{}' has {} behind the manifest; `load` brings them up",
                                          entry.name, counted(resource.behind, "owner")));
    }
    if (entry.following == Following::has_missed_events)
      status.alerts.push_back(fmt::format("events of '{}' were lost; run `load`", entry.name));
    status.resources.push_back(std::move(resource));
  }
}

// The reason, less what is particular to one record.
std::string cause_of(const Reject& reject) {
  if (reject.missing) {
    return reject.reason.substr(0, reject.reason.size() - reject.missing->key_json.size() - 1);
  }
  if (reject.outcome == Outcome::conflict) return "the id stands for another edge";
  return reject.resource.empty() ? "the target refused it" : reject.reason;
}

void group_rejects(const Ledger& ledger, Scratch& scratch, Status& status) {
  std::map<std::tuple<Outcome, std::string, std::string, std::string>, std::size_t> places;
  std::vector<Status::RejectGroup>& groups = status.rejects;
  ledger.for_each_reject(scratch, [&](const Reject& reject) {
    auto name = std::tuple(reject.outcome, reject.resource, reject.field, cause_of(reject));
    if (groups.size() >= most_reject_groups && !places.contains(name))
      name = {reject.outcome, reject.resource, "", "other causes"};
    const auto [place, is_new] = places.try_emplace(name, groups.size());
    if (is_new) groups.push_back({reject.outcome, reject.resource, get<2>(name), get<3>(name)});
    Status::RejectGroup& group = groups[place->second];
    ++group.count;
    if (group.positions.size() < positions_per_group &&
        (group.positions.empty() || group.positions.back() != reject.position)) {
      group.positions.push_back(reject.position);
    }
  });
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& left, const auto& right) { return left.count > right.count; });
}

std::optional<double> lag_of(const Status& status) {
  const auto seconds_since = [&](std::uint64_t time_ms) {
    return static_cast<double>(status.time_ms - std::min(status.time_ms, time_ms)) / 1000;
  };
  // A follower reports each second, unless it is busy or stuck.
  constexpr double longest_silence_seconds = 3;
  for (const PastRun& run : std::views::reverse(status.runs)) {
    const bool has_followed = run.state != PastRun::State::failed || run.records.read() > 0;
    if (run.command == "follow" && has_followed) {
      const double silence = seconds_since(run.ended_ms);
      const bool is_live =
          run.state == PastRun::State::running && silence < longest_silence_seconds;
      return static_cast<double>(run.lag_ms) / 1000 + (is_live ? 0 : silence);
    }
    const bool reads = run.command == "load" || run.command == "sync" || run.command == "upsert";
    if (reads && run.state == PastRun::State::done) return seconds_since(run.started_ms);
  }
  return std::nullopt;
}

void alert_of_last_run(Status& status) {
  if (status.runs.empty()) return;
  const PastRun& run = status.runs.back();
  if (run.state == PastRun::State::failed)
    status.alerts.push_back(fmt::format("the last `{}` failed: {}", run.command, run.failure));
  if (run.state == PastRun::State::stopped)
    status.alerts.push_back(fmt::format("the last `{}` was stopped; run it again", run.command));
}

}  // namespace

Status Graph::status() const {
  Viewer viewer(manifest_.document(), options_);
  const std::string& folder = viewer.place.state_dir;
  Status status{.name = manifest_.name(),
                .target = viewer.place.target_name,
                .state_dir = folder,
                .time_ms = now_ms(),
                .ledger_bytes = bytes_in_folder(Ledger::store_folder(folder)),
                .writer = lock_holder(folder).value_or(""),
                .runs = read_history(folder)};
  status.lag_seconds = lag_of(status);
  alert_of_last_run(status);
  if (!viewer.ledger) {
    Catalog empty;
    empty.follow_schema(viewer.manifest_schema, false);
    count_types(empty, status);
    status.alerts.emplace_back("nothing has been loaded through this state folder");
    return status;
  }

  const Ledger& ledger = *viewer.ledger;
  status.epoch = ledger.catalog().epoch;
  status.is_undelivered = ledger.has_undelivered_rows();
  status.position = follow::read_bookmark(ledger.store()).shown_position;
  if (ledger.catalog().is_restored) {
    status.alerts.emplace_back("the ledger was restored, and has not met the target; run `load`");
  } else if (status.is_undelivered && status.writer.empty()) {
    status.alerts.emplace_back("the target lacks part of the last epoch; any run sends the rest");
  }
  if (status.writer.empty() && ChangeFeed::first_waiting(ledger.store()) > 0)
    status.alerts.emplace_back("changes of a stopped run wait for a run with --changes");
  if (const std::size_t refused = ledger.unapplied().size(); refused > 0) {
    status.alerts.push_back(
        fmt::format("the target refused {}; `rejects` lists them", counted(refused, "element")));
  }
  count_types(ledger.catalog(), status);
  ManifestDocument manifest = manifest_.document();
  settle(manifest, ledger.catalog().table_choices);
  list_resources(ledger, manifest, status);
  group_rejects(ledger, viewer.staging.scratch(), status);
  return status;
}

}  // namespace reknit
