#include "cli/stop_signals.h"

#include <atomic>

namespace reknit::cli {
namespace {

std::atomic<bool>& stop_flag() {
  static constinit std::atomic<bool> is_raised = false;
  return is_raised;
}

}  // namespace

StopSignals::StopSignals() {
  stop_flag() = false;
  struct sigaction action{};
  action.sa_handler = [](int) { stop_flag() = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGTERM, &action, &terminate_);
  sigaction(SIGINT, &action, &interrupt_);
}

StopSignals::~StopSignals() {
  sigaction(SIGTERM, &terminate_, nullptr);
  sigaction(SIGINT, &interrupt_, nullptr);
}

bool StopSignals::has_come() {
  return stop_flag();
}

}  // namespace reknit::cli
