#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "reknit/options.h"
#include "reknit/report.h"

namespace reknit::cli {

// Results go to standard output, and all else to standard error.
class Console final : public Observer {
 public:
  explicit Console(bool is_quiet);
  ~Console() override { clear_bar(); }

  void progress(std::string_view stage, std::uint64_t done, std::uint64_t total,
                Unit unit) override;
  void following(const FollowStatus& status) override;
  void warning(const std::string& message) override { tell("warning: " + message); }
  void note(const std::string& message) override { say("note: " + message); }

  // Text for people. Control characters in it are shown, so that data cannot drive the terminal.
  void tell(std::string_view text);
  // The same, unless quiet.
  void say(std::string_view text);
  void result(std::string_view line);
  // Throws if any result could not be written.
  void flush();

 private:
  using Clock = std::chrono::steady_clock;

  void draw_bar(std::string line);
  void clear_bar();

  bool is_quiet_;
  bool is_terminal_;
  bool shows_bar_ = false;
  std::string stage_;
  std::string last_status_;
  Clock::time_point stage_start_;
  Clock::time_point last_drawn_ = Clock::now();
};

std::string printable(std::string_view text, bool keeps_newlines);
// A short table of what a run did.
std::string summary_of(const Report& report);
std::vector<std::string> lines_of(const std::vector<PlannedChange>& plan);

}  // namespace reknit::cli
