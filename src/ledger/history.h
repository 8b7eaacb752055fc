#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/file.h"
#include "reknit/history.h"

// The last runs on a ledger. They are in a file of their own, so that a run which changes nothing
// or fails can be noted without a commit. The graph does not depend on it, so it is never synced.
namespace reknit {

inline constexpr std::size_t remembered_runs = 1000;

std::string history_path(const std::string& folder);

// The oldest first.
std::vector<PastRun> read_history(const std::string& folder);
// The run that committed the epoch. Null if it has been forgotten.
const PastRun* run_of_epoch(const std::vector<PastRun>& history, std::uint64_t epoch);

// A new run's place in the history. Its user holds the ledger's lock.
class HistoryEntry {
 public:
  explicit HistoryEntry(const std::string& folder);

  void write(const PastRun& run);
  // Blanks the messages of earlier runs, which may name keys.
  void forget_failures();

 private:
  File file_;
  std::uint64_t number_ = 0;
};

}  // namespace reknit
