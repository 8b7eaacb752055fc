#include "run/follow/origin.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "core/hash.h"
#include "core/text.h"
#include "reknit/error.h"

namespace reknit::follow {
namespace {

ConnectionConfig config_for(const FollowOptions& options) {
  ConnectionConfig config{options.events};
  for (const Connections::Entry& entry : options.connections.entries()) {
    if (entry.proxy.empty() && entry.config.url.empty()) config.settings = entry.config.settings;
  }
  return config;
}

}  // namespace

OriginKind kind_of_origin(const std::string& events) {
  const std::string scheme = scheme_of(events);
  if (scheme == "kafka") return OriginKind::kafka;
  if (scheme == "postgresql" || scheme == "postgres") return OriginKind::postgres;
  // libpq's `host=… password=…` must not be shown as the name of a missing file.
  const bool is_path =
      events.find("://") == std::string::npos && events.find("password=") == std::string::npos;
  if (!events.empty() && is_path) return OriginKind::file;
  throw Error(ErrorKind::manifest, "--events must be a file, -, kafka://… or postgresql://…",
              "follow other databases through Debezium and Kafka");
}

Connection connection_to(const FollowOptions& options) {
  return {"", config_for(options)};
}

std::string slot_name(const FollowOptions& options, const Bookmark& bookmark,
                      const ManifestDocument& manifest, const Place& place) {
  constexpr std::size_t most_name_bytes = 40;
  if (!options.slot.empty()) return options.slot;
  if (!bookmark.position.slot.name.empty()) return bookmark.position.slot.name;
  std::string name = to_lower_ascii(manifest.name).substr(0, most_name_bytes);
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return std::isalnum(letter & 0xff) == 0; }, '_');
  // It is the same after the state folder is lost, so that no slot is left behind.
  const std::string ledger =
      std::filesystem::weakly_canonical(std::filesystem::absolute(place.state_dir)).string() +
      (place.target_name.find("://") != std::string::npos ? place.target_name : "");
  return fmt::format("reknit_{}_{}", name, to_hex(bytes_of(digest_of(ledger))).substr(0, 8));
}

SnapshotLoad::SnapshotLoad(ManifestDocument given, const FollowOptions& options,
                           const Routes::Wanted& wanted, const events::postgres::Survey& survey,
                           const std::string& snapshot)
    : manifest(std::move(given)),
      run{.connections = options.connections,
          .full = true,
          .max_delete_share = options.max_delete_share} {
  ConnectionConfig config = config_for(options);
  config.settings["snapshot"] = snapshot;
  run.connections.add("", config);
  for (const events::postgres::FollowedTable& table : survey.tables) {
    for (const std::size_t resource : wanted.resources[table.wanted]) {
      const std::string& name = manifest.resources[resource].name;
      run.resources.push_back(name);
      if (!wanted.tables[table.wanted].may_be_missing) continue;
      // The table of its name takes the place of whatever else feeds it.
      std::erase_if(manifest.unfed, [&](const auto& unfed) { return unfed.resource == name; });
      for (Connector& connector : manifest.connectors) std::erase(connector.resources, name);
      manifest.connectors.push_back(
          {.name = name,
           .spec = TableConnector{.table = table.name, .select = {SelectItem()}},
           .resources = {name}});
    }
  }
  for (Connector& connector : manifest.connectors) {
    if (std::holds_alternative<TableConnector>(connector.spec)) connector.proxy.clear();
  }
}

}  // namespace reknit::follow
