#include "referee.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/surroundings.h"
#include "findings.h"

namespace reknit::simulator {
namespace {

constexpr const char* feed_path = "disk/changes.jsonl";

bool may_lose_power(const History& history) {
  return std::ranges::any_of(history.steps, [](const Step& step) {
    return std::ranges::count(step.faults, FaultKind::power_cut, &Fault::kind) > 0;
  });
}

std::string text_of_changes(const Counts& counts, bool are_net) {
  std::string text;
  for (const ChangeCounts& changes : {counts.vertices, counts.edges}) {
    text += are_net ? fmt::format(" +{} ~{} -{}", changes.created, changes.updated, changes.deleted)
                    : fmt::format(" {:+}", static_cast<int>(changes.created - changes.deleted));
  }
  return text;
}

void set_thresholds(const Step& step, bool meets_target, Options& options) {
  const Surroundings usual;
  // The commands that only read would sort on other threads.
  const bool lacks_memory = step.lacks_memory && meets_target;
  options.memory_limit_bytes = lacks_memory ? 900 : 4 << 20;
  options.chunk_rows = step.chunk_rows;
  surroundings().least_sorted_run_bytes = lacks_memory ? 150 : usual.least_sorted_run_bytes;
  surroundings().logged_commit_bytes = step.ingests_files ? 500 : usual.logged_commit_bytes;
}

}  // namespace

Referee::Referee(const History& history, bool narrates)
    : machine(may_lose_power(history)),
      server{history.has_transactions, history.takes_seed},
      feeds_changes_(history.feeds_changes),
      narrates_(narrates) {
  surroundings().open_target = [this] { return server.connect(machine); };
}

void Referee::narrate(const std::string& text) const {
  if (narrates_) fmt::print("{}\n", text);
}

void Referee::note_other_ledger(Oracle states) {
  oracle = std::move(states);
  feed_.note_other_ledger(std::exchange(is_settled, false));
}

bool Referee::give(const Manifest& manifest, const Command& command, const Step& step) {
  const bool has_sequel = step.kind == StepKind::erase || step.kind == StepKind::restore ||
                          step.kind == StepKind::restore_to_past;
  for (int number = 0;; ++number) {
    std::vector<Fault> faults = step.faults;
    std::erase_if(faults, [&](const Fault& fault) {
      return fault.attempt != number || (has_sequel && fault.is_for_sequel != command.is_sequel);
    });
    const bool is_undisturbed = faults.empty();
    if (attempt(manifest, command, step, std::move(faults))) return true;
    if (is_undisturbed && number > 3) throw Failure("repeating the command never mends the target");
    if (!step.insists && !command.must_end) return false;
  }
}

bool Referee::attempt(const Manifest& manifest, const Command& command, const Step& step,
                      std::vector<Fault> faults) {
  using enum FaultKind;
  Options options{.target = "sqlite:unused",
                  .state_dir = state_folder,
                  .take_over = command.takes_over,
                  .changes_path = feeds_changes_ ? feed_path : "",
                  .threads = 1,
                  .retry_seconds = 1,
                  .observer = this};
  set_thresholds(step, command.meets_target, options);
  Graph graph(manifest, options);
  const Facts before = server.graph();
  const Checkpoint start = server.state.checkpoint;
  narrate("$ " + command.name);
  reach("total", "commands");

  std::optional<Report> report;
  std::optional<Error> error;
  machine.start(std::move(faults));
  try {
    report = command.run(graph);
  } catch (const Error& thrown) {
    error = thrown;
  }
  const bool has_crashed = machine.is_down();
  machine.stop();
  for (const Fault& fault : machine.struck()) {
    narrate(fmt::format(
        "  fault: {} after {} {}", name_in(fault_names, fault.kind), fault.delay,
        name_in(std::array<std::string_view, 3>{"writes", "calls", "lines"}, fault.site)));
  }
  if (error) narrate(std::string("  error: ") + error->what());

  const bool has_lost_writes = machine.was_struck_by(rollback) || machine.was_struck_by(wipe);
  const bool was_settled = is_settled && !has_lost_writes;
  const bool is_refused =
      error && std::string_view(error->what()).find("nothing was written") != std::string::npos;
  if (has_lost_writes) feed_.note_target_went_back();
  if (server.has_refused) feed_.expect_repair();
  if (has_crashed || (error && !is_refused)) {
    if (!has_crashed) check_is_excused(*error);
    oracle.note_stopped(command.rule);
    is_settled = false;
    return false;
  }
  if (!command.meets_target) {
    if (error) throw Failure(error->what());
    is_settled = was_settled && !machine.was_struck_by(power_cut);
    return true;
  }

  // A target that goes back after the command's first look may stay behind until the next command.
  const bool may_be_behind = std::ranges::any_of(machine.struck(), [](const Fault& fault) {
    return fault.kind >= rollback && fault.delay > 0;
  });
  const bool has_unapplied = report ? report->unapplied > 0 : server.has_refused;
  if (has_unapplied && !server.has_refused) throw Failure("an element was set aside for no reason");
  const bool is_current = !may_be_behind && !has_unapplied;
  const Facts after = server.graph();
  oracle.note_ended(command.rule, report ? &report->records : nullptr,
                    is_current ? &after : nullptr);
  if (is_current) {
    reach("total", "graphs compared");
    if (is_refused) reach("path", "refused run");
    if (is_refused && was_settled && server.state.checkpoint != start)
      throw Failure("a refused run moved the checkpoint");
    if (report && was_settled && !server.has_refused)
      check_changes(*report, before, after, command.counts_net_changes);
    if (feeds_changes_) feed_.check(text_of_file(feed_path), after);
    server.has_refused = false;
  }
  is_settled = is_current && !machine.was_struck_by(power_cut);
  return is_current || is_refused;  // A refused run does not try again what was set aside.
}

// A lost connection must be got over, and nothing excuses a damaged ledger or a refusal.
void Referee::check_is_excused(const Error& error) const {
  using enum FaultKind;
  const bool is_excused =
      error.kind() == ErrorKind::source
          ? machine.was_struck_by(failed_read)
          : error.kind() == ErrorKind::target &&
                (machine.was_struck_by(full_disk) || machine.was_struck_by(outage));
  const bool is_put_off = error.kind() == ErrorKind::transient && machine.was_struck_by(rollback);
  if (!is_excused && !is_put_off) throw Failure(std::string("the command failed: ") + error.what());
}

void Referee::check_changes(const Report& report, const Facts& before, const Facts& after,
                            bool are_net) const {
  reach("total", "reports of changes compared");
  const std::string reported = text_of_changes(report, are_net);
  const std::string seen = text_of_changes(changes_between(before, after), are_net);
  if (reported == seen) return;
  throw Failure(fmt::format("vertices and edges are reported as{}, and changed by{}:{}", reported,
                            seen, differences(before, after)));
}

void Referee::note(const std::string& message) {
  narrate("  note: " + message);
  for (const std::string_view words :
       {"resuming", "finishing epoch", "adopting", "behind the ledger", "back to the restored"}) {
    if (message.find(words) != std::string::npos) reach("recovery", words);
  }
}

}  // namespace reknit::simulator
