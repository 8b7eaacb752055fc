// Some faults do harm only at one or two moments of a command, which few seeds hit. These small
// histories are played with the fault at every moment.

#include <fmt/core.h>

#include "history.h"

namespace reknit::simulator {
namespace {

World small_world() {
  return {.vertices = {{}, {}},
          .edges = {{.source = 0, .target = 1}},
          .mappings = {{.name = "r0", .owning = Owning::by_id, .ties = {{.far_vertex = 1}}}}};
}

// Each row has an edge to a vertex that is nothing but its key.
Step step_of_rows(StepKind kind, std::initializer_list<int> ids) {
  Step step{.kind = kind, .insists = true, .chunk_rows = 2};
  for (const int id : ids)
    step.entries.push_back(
        {{.key = {id}, .fields = {"1"}, .items = {{.id = id, .of_edge = {"1"}}}}});
  return step;
}

struct Sweep {
  std::string_view name;
  std::vector<Step> steps;
  std::size_t faulty_step;
  Fault fault;  // At its first moment.
  int moments;
  int variants = 1;
  World world = small_world();
};

std::vector<Sweep> all_sweeps() {
  using enum FaultKind;
  const Step many = step_of_rows(StepKind::load, {1, 2, 3});
  const Step few = step_of_rows(StepKind::load, {1});
  const Step events = step_of_rows(StepKind::follow_log, {4, 5});
  Step ingested = many;
  ingested.ingests_files = true;
  Step ingested_events = events;
  ingested_events.ingests_files = true;
  Step unrepeated = few;
  unrepeated.insists = false;
  Step bare = many;
  for (Entry& entry : bare.entries) entry.record.fields = entry.record.items[0].of_edge = {};
  Step staged = step_of_rows(StepKind::load, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  staged.chunk_rows = 0;
  staged.lacks_memory = true;
  Step given_up = staged;
  given_up.insists = false;
  Step rich = many;
  for (Entry& entry : rich.entries) {
    entry.record.items[0].of_vertex.number = "1";
    entry.record.items[0].of_edge.word = R"("ash")";
  }
  Step thinned = many;
  thinned.insists = false;
  Step narrowed = rich;
  narrowed.kind = StepKind::edit;
  narrowed.world = small_world();
  narrowed.world.vertices[0].has_number = narrowed.world.edges[0].has_word = false;
  Step emptied = step_of_rows(StepKind::load, {4});
  emptied.insists = false;
  World valued = small_world();
  valued.mappings[0].owning = Owning::exclusive;
  valued.mappings[0].ties[0].far_end = FarEnd::with_values;
  const Step repair{.kind = StepKind::repair};
  const Fault going_back{rollback, Site::target};
  const Fault refusal{refused_element, Site::target};
  Fault later_refusal = refusal;
  later_refusal.is_for_sequel = true;
  return {
      {"a first load", {many}, 0, {power_cut}, 50},
      {"an ingestion", {ingested}, 0, {kill}, 110},
      {"an ingestion", {few, ingested}, 1, {full_disk}, 130},
      {"events", {few, events}, 1, {kill}, 50},
      {"ingested events", {ingested_events}, 0, {kill}, 130},
      {"a removal", {many, few}, 1, going_back, 10, 3},
      {"a return", {many, few, many, few}, 2, going_back, 6, 6},
      {"a loss of a type's last values", {rich, many}, 1, going_back, 10, 3, valued},
      {"a removal of a type's last values", {rich, emptied}, 1, going_back, 10, 3, valued},
      {"a removal", {many, few}, 1, refusal, 7, 4},
      {"a return", {many, unrepeated, bare, few}, 1, refusal, 7, 4},
      {"a removal of a type's last values", {rich, emptied, repair}, 1, refusal, 10, 4, valued},
      {"an edit that drops properties", {rich, narrowed}, 1, later_refusal, 10, 4},
      {"a removal before such an edit", {rich, unrepeated, narrowed}, 1, refusal, 7, 4},
      {"a loss of values before such an edit", {rich, thinned, narrowed}, 1, refusal, 10, 4},
      {"a loss of values before a removal", {rich, thinned, few}, 1, refusal, 10, 4},
      {"staged records", {staged}, 0, {power_cut, Site::target, 4}, 1, 300},
      {"staged records that then change", {given_up, few}, 0, {kill, Site::target}, 8},
  };
}

}  // namespace

void for_each_swept_history(const std::function<void(const std::string&, const History&)>& visit) {
  for (const Sweep& sweep : all_sweeps()) {
    for (int play = 0; play < sweep.moments * sweep.variants; ++play) {
      History history{.world = sweep.world, .feeds_changes = true, .steps = sweep.steps};
      Fault& fault = history.steps[sweep.faulty_step].faults.emplace_back(sweep.fault);
      fault.delay += play / sweep.variants;
      fault.seed = play;
      visit(fmt::format("{} {} in {}", name_in(fault_names, fault.kind), play, sweep.name),
            history);
    }
  }
}

}  // namespace reknit::simulator
