#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reknit/report.h"

namespace reknit {

// What the state folder remembers of one command that wrote, or meant to.
struct PastRun : Counts {
  enum class State : std::uint8_t {
    running,
    done,
    failed,
    stopped,  // It was killed or interrupted, so its counts may be short.
  };

  std::string run_id;
  std::string command;
  State state = State::running;
  std::string failure;           // The start of its message.
  std::uint64_t started_ms = 0;  // Since 1970.
  std::uint64_t ended_ms = 0;    // Or when it was last heard from.
  std::uint64_t epoch_before = 0;
  std::uint64_t epoch = 0;

  // Of a follower.
  std::uint64_t lag_ms = 0;
  std::uint64_t waiting_events = 0;

  double seconds() const {
    return ended_ms > started_ms ? static_cast<double>(ended_ms - started_ms) / 1000 : 0;
  }
};

inline std::string_view name_of(PastRun::State state) {
  return std::array{"running", "done", "failed", "stopped"}.at(static_cast<std::size_t>(state));
}

}  // namespace reknit
