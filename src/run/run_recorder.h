#pragma once

#include <string>

#include "ledger/history.h"
#include "ledger/ledger.h"
#include "reknit/error.h"
#include "run/journal.h"

namespace reknit {

// Keeps a writer's entry in the history of runs up to date.
class RunRecorder {
 public:
  RunRecorder(const std::string& state_dir, const Ledger& ledger, Journal& journal);
  ~RunRecorder();
  RunRecorder(const RunRecorder&) = delete;
  RunRecorder& operator=(const RunRecorder&) = delete;

  void following(const FollowStatus& status);
  void fail(const Error& error);
  void finish() { write(PastRun::State::done); }
  void forget_failures() { entry_.forget_failures(); }

 private:
  // Does nothing once the run has ended.
  void write(PastRun::State state) noexcept;

  const Ledger& ledger_;
  Journal& journal_;
  HistoryEntry entry_;
  PastRun run_;
  Counts earlier_;  // A follower's report goes on through its snapshots, which are runs too.
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace reknit
