#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "reknit/options.h"
#include "reknit/report.h"

namespace reknit {

// Builds a run's report, and keeps its observer informed. Used by one thread at a time.
class Journal {
 public:
  explicit Journal(Observer* observer, std::string_view command = {});

  const std::string& command() const { return command_; }

  // Ends the stage before. A stage that comes again adds to its time.
  void begin(std::string_view stage);
  void progress(std::uint64_t done, std::uint64_t total, Observer::Unit unit);
  void waiting() const;
  void poll() const {
    if (observer_ != nullptr) observer_->poll();
  }
  void warn(const std::string& message);
  void note(const std::string& message);

  Report& report() { return report_; }
  Report finish();

 private:
  using Clock = std::chrono::steady_clock;

  Observer* observer_;
  std::string command_;
  Report report_;
  std::string stage_;
  Clock::time_point run_start_ = Clock::now();
  Clock::time_point stage_start_ = run_start_;
};

}  // namespace reknit
