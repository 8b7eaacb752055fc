#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "world.h"

// All that a seed decides. Any part may be left out and the rest still plays, so it can shrink.
namespace reknit::simulator {

enum class FaultKind {
  kill,       // The process dies, perhaps inside a write.
  power_cut,  // The same, and what was not synced may be lost.
  full_disk,
  failed_read,  // Of a source.
  lost_request,
  lost_reply,
  late_write,  // The target applies it after the caller has given it up.
  cut_write,   // Its leading rows land.
  outage,
  refused_element,
  rollback,
  wipe,
};
inline constexpr std::array<std::string_view, 12> fault_names = {
    "kill",       "power cut", "full disk", "failed read",     "lost request", "lost reply",
    "late write", "cut write", "outage",    "refused element", "rollback",     "wipe"};

enum class Site { disk, target, source };

struct Fault {
  FaultKind kind = FaultKind::kill;
  Site site = Site::disk;
  // How many writes, calls or lines pass first. A crash that is still to come follows the command.
  int delay = 0;
  int attempt = 0;
  bool is_for_sequel = false;  // For the command that has to follow the step's own.
  std::uint64_t seed = 0;      // For its details.
};

enum class StepKind {
  load,
  sync,
  prune,
  upsert,
  rebuild,
  remove,
  erase,  // Then a load.
  retry_rejects,
  repair,
  follow_file,
  follow_log,
  edit,  // Then a load or a rebuild, if it needs one.
  backup,
  restore,          // Then a load.
  restore_to_past,  // Then a repair.
  lose_ledger,      // Then a take-over.
  inspect,
};
inline constexpr std::array<std::string_view, 17> step_names = {"load",
                                                                "sync",
                                                                "sync --prune",
                                                                "upsert",
                                                                "load --rebuild",
                                                                "delete",
                                                                "delete --erase",
                                                                "rejects --retry",
                                                                "verify --repair",
                                                                "follow a file",
                                                                "follow a log",
                                                                "manifest edit",
                                                                "backup",
                                                                "restore, load",
                                                                "restore, repair",
                                                                "lose the ledger",
                                                                "verify and status"};

// A record of a file, or the row of a change event.
struct Entry {
  SourceRecord record;
  char op = 'u';
  std::optional<RowKey> old_key;
  bool ends_epoch = true;
};

struct Step {
  StepKind kind = StepKind::load;
  std::vector<Entry> entries;
  unsigned skipped_sources = 0;  // One bit for each.
  bool allows_rejects = true;
  bool rechecks = false;
  int vertex = 0;  // To delete.
  int id = 0;
  World world;  // After an edit.

  std::vector<Fault> faults;
  bool insists = false;  // After a fault the same command is given again.
  std::size_t chunk_rows = 0;
  bool ingests_files = false;
  bool lacks_memory = false;
};

struct History {
  World world;
  bool feeds_changes = false;
  bool has_transactions = false;  // Of the target, as is the next.
  bool takes_seed = false;
  std::vector<Step> steps;
};

History draw_history(std::uint64_t seed);
// Those that no seed draws, each with its name.
void for_each_swept_history(const std::function<void(const std::string&, const History&)>& visit);
// A history from which nothing more can be taken while it still fails.
History shrink(History history, const std::function<bool(const History&)>& fails);

template <typename Kind, std::size_t Count>
std::string_view name_in(const std::array<std::string_view, Count>& names, Kind kind) {
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace reknit::simulator
