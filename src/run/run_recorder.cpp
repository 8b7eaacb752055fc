#include "run/run_recorder.h"

#include "core/clock.h"

namespace reknit {
namespace {

ChangeCounts changes_since(const ChangeCounts& now, const ChangeCounts& then) {
  return {now.created - then.created, now.updated - then.updated, now.deleted - then.deleted};
}

}  // namespace

RunRecorder::RunRecorder(const std::string& state_dir, const Ledger& ledger, Journal& journal)
    : ledger_(ledger), journal_(journal), entry_(state_dir), earlier_(journal.report()) {
  run_.run_id = journal.report().run_id;
  run_.command = journal.command();
  run_.started_ms = now_ms();
  run_.epoch_before = ledger.catalog().epoch;
  write(PastRun::State::running);
}

RunRecorder::~RunRecorder() {
  write(std::uncaught_exceptions() > exceptions_ ? PastRun::State::stopped : PastRun::State::done);
}

void RunRecorder::following(const FollowStatus& status) {
  run_.lag_ms = static_cast<std::uint64_t>(status.lag_seconds * 1000);
  run_.waiting_events = status.waiting_events;
  write(PastRun::State::running);
}

void RunRecorder::fail(const Error& error) {
  const std::string_view message = error.what();
  run_.failure = message.substr(0, message.find('\n'));
  write(PastRun::State::failed);
}

void RunRecorder::write(PastRun::State state) noexcept {
  if (run_.state != PastRun::State::running) return;
  const Report& report = journal_.report();
  for (std::size_t index = 0; index < outcome_names.size(); ++index) {
    const auto outcome = static_cast<Outcome>(index);
    run_.records[outcome] = report.records[outcome] - earlier_.records[outcome];
  }
  run_.vertices = changes_since(report.vertices, earlier_.vertices);
  run_.edges = changes_since(report.edges, earlier_.edges);
  run_.state = state;
  run_.ended_ms = now_ms();
  run_.epoch = ledger_.catalog().epoch;
  try {
    entry_.write(run_);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a full disk here must not hide the run's result.
  }
}

}  // namespace reknit
