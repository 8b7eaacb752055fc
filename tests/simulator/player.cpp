#include "player.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/surroundings.h"
#include "event_log.h"
#include "findings.h"
#include "ledger_env.h"
#include "referee.h"
#include "source/events/event_source.h"

namespace reknit::simulator {
namespace {

constexpr const char* sources_folder = "sources";
constexpr const char* backup_path = "disk/backup";

void make_valid(SourceRecord& record) {
  const auto mend = [](Fields& fields) {
    if (fields.number == bad_number) fields.number.clear();
  };
  record.is_unreadable = false;
  mend(record.fields);
  for (Item& item : record.items) {
    mend(item.of_vertex);
    mend(item.of_edge);
  }
}

const Rule changes_nothing = rule_of_change([](Model&) {});

// Turns each step into commands, and passes over one that the history so far does not allow.
class Player {
 public:
  Player(const History& history, bool narrates)
      : referee_(history, narrates),
        world_(history.world),
        manifest_(read_manifest()),
        has_upserts_(std::ranges::count(history.steps, StepKind::upsert, &Step::kind) > 0) {
    remove_folder(sources_folder);
    std::filesystem::create_directory(sources_folder);
    surroundings().ledger_env = ledger_env();
    surroundings().new_ledger_id = "first";
  }

  void play(const Step& step) {
    ++steps_;
    if (perform(step)) reach("step", name_in(step_names, step.kind));
  }

  std::uint64_t finish() {
    if (!referee_.is_settled) retry({});
    return referee_.machine.trace() + referee_.server.state.checkpoint.epoch;
  }

 private:
  bool perform(const Step& step) {
    using enum StepKind;
    if (step.kind <= rebuild) return read(step);
    if (step.kind == remove || step.kind == erase) return delete_vertex(step);
    if (step.kind == follow_file || step.kind == follow_log) return follow(step);
    if (step.kind == restore || step.kind == restore_to_past) return restore_backup(step);
    if (step.kind == backup) return back_up(step);
    if (step.kind == lose_ledger) return take_over(step);
    if (step.kind == inspect) return look(step);
    if (step.kind == edit) edit_manifest(step);
    if (step.kind == repair) give(repair_command(), step);
    if (step.kind == retry_rejects) retry(step);
    return true;
  }

  bool give(const Command& command, const Step& step) {
    const bool has_ended = referee_.give(manifest_, command, step);
    has_ledger_ = has_ledger_ || (has_ended && !referee_.server.state.checkpoint.ledger.empty());
    return has_ended;
  }

  Manifest read_manifest() const {
    const std::string text = world_.manifest_text();
    referee_.narrate(text);
    return Manifest::parse(text);
  }

  std::string put_source(const std::string& name, const std::string& lines) const {
    std::string path = fmt::format("{}/{}-{}.jsonl", sources_folder, name, steps_);
    put_file(path, lines);
    referee_.narrate(fmt::format("{}:\n{}", path, lines));
    return path;
  }

  template <typename Test>
  Reading reading_of(const Step& step, const Test& is_chosen) const {
    Reading reading;
    for (const Mapping& mapping : world_.mappings) {
      if (mapping.is_mapped && is_chosen(mapping)) reading.mappings.push_back(&mapping);
    }
    for (const Entry& entry : step.entries) {
      if (std::ranges::count(reading.mappings, entry.record.source, &Mapping::source) > 0)
        reading.entries.push_back(entry);
    }
    return reading;
  }

  Command command_to_read(Reading reading, RunOptions run) const {
    reading.patches = run.mode == Mode::upsert;
    reading.prunes = run.mode == Mode::load || run.prune;
    run.max_delete_share = 1;
    for (const Mapping* mapping : reading.mappings) {
      std::string lines;
      for (const Entry& entry : reading.entries) {
        if (entry.record.source == mapping->source)
          lines += record_json(world_, *mapping, entry.record) + "\n";
      }
      run.inputs.emplace_back(mapping->name, put_source(mapping->name, lines));
      if (!run.rebuild) run.resources.push_back(mapping->name);
    }
    return {fmt::format("{}{}{}{}{}", name_of(run.mode), run.prune ? " --prune" : "",
                        run.recheck ? " --recheck" : "", run.rebuild ? " --rebuild" : "",
                        run.max_rejects ? " --max-rejects 0" : ""),
            [run](Graph& graph) { return graph.run(run); },
            rule_of_reading(world_, reading, run.prune, run.max_rejects.has_value())};
  }

  bool read(const Step& step) {
    using enum StepKind;
    const bool syncs = step.kind == sync || step.kind == prune;
    const Reading reading = reading_of(step, [&](const Mapping& mapping) {
      const bool is_skipped = (step.skipped_sources >> mapping.source & 1) != 0;
      return step.kind == rebuild || (!is_skipped && (!syncs || mapping.can_sync()));
    });
    if (reading.mappings.empty()) return false;
    RunOptions run{.mode = syncs                 ? Mode::sync
                           : step.kind == upsert ? Mode::upsert
                                                 : Mode::load,
                   .prune = step.kind == prune,
                   .recheck = syncs && step.rechecks,
                   .rebuild = step.kind == rebuild};
    if (!step.allows_rejects) run.max_rejects = 0;
    give(command_to_read(reading, run), step);
    return true;
  }

  // A whole load of valid records, after which nothing of the past may show.
  void load_afresh(const Step& step, bool rebuilds = false) {
    Reading reading = reading_of(step, [](const Mapping&) { return true; });
    for (Entry& entry : reading.entries) make_valid(entry.record);
    Command command = command_to_read(reading, {.rebuild = rebuilds});
    command.is_sequel = command.must_end = true;
    command.counts_net_changes = !rebuilds;
    command.takes_over = step.kind == StepKind::lose_ledger;
    referee_.oracle = {};
    give(command, step);
    referee_.server.keeps_past = true;
  }

  bool delete_vertex(const Step& step) {
    if (!world_.has_vertex(step.vertex)) return false;
    const bool erases = step.kind == StepKind::erase;
    const std::string type = fmt::format("V{}", step.vertex);
    const std::string key =
        fmt::format("{}{}", world_.vertices[step.vertex].has_text_key ? "k" : "", step.id);
    Command command{
        fmt::format("delete {} {}{}", type, key, erases ? " --erase" : ""),
        [&](Graph& graph) {
          return graph.delete_vertices(type, {{key}}, erases ? Removal::erase : Removal::plain);
        },
        rule_of_change([&](Model& model) { model.remove(world_, step.vertex, step.id); })};
    // The model does not know what an erasure takes from other owners. A load brings it all back.
    if (erases) command.rule = nullptr;
    give(command, step);
    if (erases) load_afresh(step);
    return true;
  }

  void retry(const Step& step) {
    give({"rejects --retry", &Graph::retry_rejects, rule_of_change(&Model::retry_rejects)}, step);
  }

  static Command repair_command() {
    return {"verify --repair", [](Graph& graph) { return graph.repair([](std::string_view) {}); },
            changes_nothing};
  }

  bool follow(const Step& step) {
    Reading reading =
        reading_of(step, [](const Mapping& mapping) { return mapping.owning != Owning::elements; });
    if (reading.entries.empty()) return false;
    reading.entries.back().ends_epoch = true;
    EventLog log{fmt::format("log-{}", steps_)};
    std::string lines;
    for (const Entry& event : reading.entries) {
      const Mapping& mapping = mapping_of(world_, event.record.source);
      log.lines.push_back({event_json(world_, mapping, event), event.ends_epoch});
      lines += log.lines.back().json + "\n";
    }
    FollowOptions how{.events = put_source("events", lines), .retry_seconds = 1};
    for (const Mapping* mapping : reading.mappings) how.resources.push_back(mapping->name);

    const bool is_file = step.kind == StepKind::follow_file;
    surroundings().open_event_file = nullptr;
    if (!is_file) surroundings().open_event_file = [&] { return log.connect(referee_.machine); };
    referee_.oracle.begin_events();
    give({.name = std::string(name_in(step_names, step.kind)),
          .run = [&](Graph& graph) { return graph.follow(how); },
          .rule = rule_of_following(world_, reading.entries, is_file),
          .counts_net_changes = is_file},
         step);
    return true;
  }

  // A target that goes back past an edit may keep what was dropped, as the manual says. So may one
  // that a ledger adopts which never knew of that.
  void forget_target_past() {
    referee_.server.past.clear();
    referee_.server.keeps_past = false;
  }

  void forget_past() {
    backup_.reset();
    forget_target_past();
  }

  void edit_manifest(const Step& step) {
    const EditNeeds needs = needs_of_edit(world_, step.world, has_upserts_);
    world_ = step.world;
    manifest_ = read_manifest();
    forget_past();
    if (needs != EditNeeds::nothing) load_afresh(step, needs == EditNeeds::rebuild);
  }

  bool take_over(const Step& step) {
    if (!referee_.server.keeps_past) return false;
    forget_past();
    referee_.narrate("$ rm -r " + std::string(Referee::state_folder));
    remove_folder(Referee::state_folder);
    referee_.machine.sync_all();
    surroundings().new_ledger_id = fmt::format("from step {}", steps_);
    referee_.note_other_ledger({});
    load_afresh(step);
    return true;
  }

  static Command on_ledger(std::string name, const std::function<void(Graph&)>& work) {
    return {.name = std::move(name),
            .run =
                [work](Graph& graph) {
                  work(graph);
                  return Report();
                },
            .rule = changes_nothing,
            .must_end = true,
            .meets_target = false};
  }

  bool back_up(const Step& step) {
    if (!has_ledger_) return false;
    give(on_ledger("backup", [](Graph& graph) { graph.backup(backup_path); }), step);
    backup_ = referee_.oracle;
    backup_awaits_load_ = !referee_.server.keeps_past;
    return true;
  }

  bool restore_backup(const Step& step) {
    if (!backup_) return false;
    referee_.note_other_ledger(*backup_);
    give(on_ledger("restore", [](Graph& graph) { graph.restore(backup_path); }), step);
    if (step.kind == StepKind::restore) {
      load_afresh(step);
      return true;
    }
    // Such a backup brings back what an edit dropped.
    if (backup_awaits_load_) forget_target_past();
    Command command = repair_command();
    command.is_sequel = command.must_end = true;
    return give(command, step);
  }

  bool look(Step step) {
    if (!has_ledger_ || !referee_.is_settled) return false;
    std::erase_if(step.faults,
                  [](const Fault& fault) { return fault.kind >= FaultKind::rollback; });
    const auto check = [&](Graph& graph) {
      graph.verify(
          [](std::string_view line) { throw Failure("verify finds " + std::string(line)); });
      const auto status = graph.status();
      Counts counted;
      for (const auto& type : status.vertices) counted.vertices.created += type.count;
      for (const auto& type : status.edges) counted.edges.created += type.count;
      const Counts held = changes_between({}, referee_.server.graph());
      if (counted.vertices.created != held.vertices.created ||
          counted.edges.created != held.edges.created) {
        throw Failure("status miscounts the graph:" + differences({}, referee_.server.graph()));
      }
    };
    return give(on_ledger("verify; status", check), step);
  }

  Referee referee_;
  World world_;
  Manifest manifest_;
  bool has_upserts_;
  int steps_ = 0;
  bool has_ledger_ = false;
  std::optional<Oracle> backup_;
  bool backup_awaits_load_ = false;
};

}  // namespace

std::uint64_t play(const History& history, bool narrates) {
  Machine::running = nullptr;
  try {
    Player player(history, narrates);
    for (const Step& step : history.steps) player.play(step);
    return player.finish();
  } catch (const Error& error) {
    throw Failure(std::string("the manifest was refused: ") + error.what());
  }
}

}  // namespace reknit::simulator
