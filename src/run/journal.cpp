#include "run/journal.h"

#include <algorithm>
#include <utility>

#include "core/hash.h"

namespace reknit {

Journal::Journal(Observer* observer, std::string_view command)
    : observer_(observer), command_(command) {
  report_.run_id = random_id();
}

void Journal::begin(std::string_view stage) {
  const Clock::time_point now = Clock::now();
  const std::chrono::duration<double> spent = now - std::exchange(stage_start_, now);
  auto& seconds = report_.seconds;
  if (!stage_.empty()) {
    auto entry = std::find_if(seconds.begin(), seconds.end(),
                              [&](const auto& other) { return other.first == stage_; });
    if (entry == seconds.end()) entry = seconds.emplace(entry, stage_, 0);
    entry->second += spent.count();
  }
  stage_ = stage;
  if (!stage_.empty()) progress(0, 0, Observer::Unit::rows);
}

void Journal::progress(std::uint64_t done, std::uint64_t total, Observer::Unit unit) {
  if (observer_ != nullptr) observer_->progress(stage_, done, total, unit);
}

void Journal::waiting() const {
  if (observer_ != nullptr) observer_->waiting();
}

void Journal::warn(const std::string& message) {
  report_.warnings.push_back(message);
  if (observer_ != nullptr) observer_->warning(message);
}

void Journal::note(const std::string& message) {
  constexpr std::size_t most_notes = 1000;  // A follower may run for years.
  if (report_.notes.size() < most_notes) report_.notes.push_back(message);
  if (observer_ != nullptr) observer_->note(message);
}

Report Journal::finish() {
  begin({});
  report_.seconds.emplace_back("total",
                               std::chrono::duration<double>(Clock::now() - run_start_).count());
  return std::move(report_);
}

}  // namespace reknit
