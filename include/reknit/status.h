#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reknit/history.h"
#include "reknit/report.h"

namespace reknit {

// What the ledger knows of a graph and of the runs that wrote it. It holds no record's values.
struct Status {
  struct VertexCount {
    std::string type;
    std::uint64_t count = 0;
  };

  struct EdgeCount {
    std::string source;
    std::string relation;
    std::string target;
    std::uint64_t count = 0;
  };

  struct Resource {
    std::string name;
    std::uint64_t owners = 0;
    std::uint64_t behind = 0;            // Owners that were last read under another mapping.
    std::vector<std::string> positions;  // Of its cursors and topics.
  };

  // Rejected or deferred records that have one cause.
  struct RejectGroup {
    Outcome outcome = Outcome::invalid;
    std::string resource;
    std::string field;
    std::string cause;
    std::uint64_t count = 0;
    std::vector<std::string> positions;  // The first few.
  };

  std::string name;
  std::string target;
  std::string state_dir;
  std::uint64_t time_ms = 0;  // When this was so, since 1970.
  std::uint64_t epoch = 0;
  std::uint64_t ledger_bytes = 0;
  std::string writer;  // Who holds the lock, if anyone does.
  // The last epoch has not wholly reached the target.
  bool is_undelivered = false;
  // A running follower's lag, or else the time since the last run that read sources and ended well
  // began.
  std::optional<double> lag_seconds;
  std::string position;  // In the source that was followed.

  std::vector<VertexCount> vertices;
  std::vector<EdgeCount> edges;
  std::vector<Resource> resources;
  std::vector<RejectGroup> rejects;  // The largest first.
  std::vector<PastRun> runs;         // The oldest first.
  std::vector<std::string> alerts;   // What needs an operator, and what to try.

  std::string to_json() const;
  // One page that needs no other file and runs no script.
  std::string to_html() const;
};

}  // namespace reknit
