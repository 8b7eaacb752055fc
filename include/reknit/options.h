#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reknit/connections.h"
#include "reknit/follow.h"
#include "reknit/host.h"
#include "reknit/report.h"

namespace reknit {

// Hears from a run as it goes. Calls come from any thread, one at a time.
class Observer {
 public:
  enum class Unit { bytes, rows };

  virtual ~Observer() = default;
  // `total` is 0 where it is not known. Throwing from here stops the run cleanly.
  virtual void progress(std::string_view /*stage*/, std::uint64_t /*done*/, std::uint64_t /*total*/,
                        Unit /*unit*/) {}
  // Comes about once a second while change events are followed.
  virtual void following(const FollowStatus& /*status*/) {}
  // Comes before each pause for a target that does not answer. Throwing from here gives it up.
  virtual void waiting() {}
  virtual void warning(const std::string& /*message*/) {}
  virtual void note(const std::string& /*message*/) {}
  // Comes often, also where there is no progress to tell, and from several threads at once.
  // Throwing from here stops the run cleanly.
  virtual void poll() {}
};

// Where a graph is kept, and what may be spent on it.
struct Options {
  std::string target;       // By default REKNIT_TARGET, or else <name>.db beside the manifest.
  std::string state_dir;    // By default under .reknit/ beside the manifest, one for each target.
  std::string staging_dir;  // By default under the state folder.
  bool take_over = false;   // Adopt a target that holds another ledger's checkpoint.
  // Gets a line of JSON for each element that is created, updated or deleted, at its end.
  std::string changes_path;

  std::size_t memory_limit_bytes = std::size_t{1} << 30;
  unsigned threads = 0;        // 0 for one on each core.
  std::size_t chunk_rows = 0;  // 0 for what suits the target.
  double max_rate = 0;         // Rows written to the target each second. 0 for no limit.
  double retry_seconds = 60;   // How long to wait for a target that has stopped answering.
  Observer* observer = nullptr;
};

enum class Mode {
  load,    // Makes the graph equal the sources.
  sync,    // Replaces the owners that it reads.
  upsert,  // Adds and overwrites, and removes nothing.
};

inline std::string_view name_of(Mode mode) {
  return std::array{"load", "sync", "upsert"}.at(static_cast<std::size_t>(mode));
}

// Limits the tables of a run to rows from `after` on, and before `before`. Each is in ISO 8601, or
// empty for no limit.
struct TimeRange {
  std::string after;
  std::string before;
  std::string column;  // For a table whose `time_filter` names none.
};

struct RunOptions {
  Mode mode = Mode::load;
  bool prune = false;    // For a sync: also remove the owners that are not read.
  bool recheck = false;  // For a sync: also rewrite owners whose hash in the target differs.
  bool rebuild = false;  // For a load: allow changed identities, and keep nothing of the past.

  std::vector<std::string> resources;  // Empty for all.
  // A resource, and a file to read in place of its connectors.
  std::vector<std::pair<std::string, std::string>> inputs;
  // A resource, and records to read in place of its connectors, after any such files.
  std::vector<std::pair<std::string, GivenRecords>> given;
  std::string input_dir;  // Holds a file named after each other resource.

  // With any of these three, a read is not whole, so nothing is pruned.
  std::vector<std::string> connectors;       // By name or hash. Empty for all.
  std::optional<std::uint64_t> max_files;    // Of each connector.
  std::optional<std::uint64_t> max_records;  // Of each file, and of each other connector.
  // For an upsert: writes only these types, and the edges among them. Empty for all.
  std::vector<std::string> vertex_types;
  // First removes all that the ledger wrote or adopted, in an epoch of its own. Not for a plan.
  bool clear = false;

  TimeRange range;
  Connections connections;
  // If false, a connector with no connection is skipped with a warning, and nothing is pruned.
  bool strict_registry = true;
  bool full = false;  // Read from the start, wherever the ledger says that earlier runs ended.

  double max_delete_share = 0.25;
  std::optional<std::uint64_t> max_rejects;
};

// Which rejects to list. An empty list allows all.
struct RejectFilter {
  std::vector<Outcome> outcomes;
  std::vector<std::string> resources;
};

}  // namespace reknit
