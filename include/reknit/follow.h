#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "reknit/connections.h"
#include "reknit/report.h"

namespace reknit {

struct FollowOptions {
  // A file, "-" for standard input, kafka://host:port/topic,… or postgresql://….
  std::string events;
  // Ends once the source has had nothing for this long. A file ends at its end.
  std::optional<double> until_idle_seconds;
  std::string metrics;  // HOST:PORT at which to serve them to Prometheus.
  std::string slot;     // Of PostgreSQL, or Kafka's group. By default, one for each ledger.
  std::vector<std::string> resources;  // Empty for all.
  // Settings for the source's connection, and where a snapshot's other connectors connect.
  Connections connections;
  double max_delete_share = 0.25;  // Of a snapshot. Events remove whatever they say.
  // How long to wait for a target, or for a source that has answered before.
  double retry_seconds = std::numeric_limits<double>::infinity();
  // Asked several times a second, on the calling thread. After it says yes, the epoch is finished.
  std::function<bool()> should_stop;
};

// How a follower is doing.
struct FollowStatus {
  std::string position;  // Up to which the graph is current.
  std::uint64_t epoch = 0;
  double events_per_second = 0;
  // How long ago the source committed the oldest change that the graph does not show.
  double lag_seconds = 0;
  std::uint64_t waiting_events = 0;  // For the rest of their transactions.
  Counts counts;
};

}  // namespace reknit
