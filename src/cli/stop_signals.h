#pragma once

#include <csignal>

namespace reknit::cli {

// While it lives, the first SIGTERM or SIGINT is only noted. A second one ends the process.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  static bool has_come();

 private:
  struct sigaction terminate_{};
  struct sigaction interrupt_{};
};

}  // namespace reknit::cli
