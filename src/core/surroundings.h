#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

namespace rocksdb {
class Env;
}

namespace reknit {

class Target;
namespace events {
class EventSource;
}

// What a simulator puts in the world's place. Whatever is left empty is the real thing.
struct Surroundings {
  rocksdb::Env* ledger_env = nullptr;
  std::string new_ledger_id;
  std::function<std::unique_ptr<Target>()> open_target;
  std::function<std::unique_ptr<events::EventSource>()> open_event_file;

  // Lowering these takes a few records down the paths of large inputs.
  // Below this, one write to the ledger's log is quicker than making and ingesting files.
  std::size_t logged_commit_bytes = 2 << 20;
  std::size_t least_sorted_run_bytes = 16 << 10;
};

// Those of the whole process. They may change only while no command runs.
inline Surroundings& surroundings() {
  static Surroundings current;
  return current;
}

}  // namespace reknit
