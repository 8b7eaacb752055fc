#include "oracle.h"

#include <fmt/core.h>

#include <algorithm>

#include "findings.h"

namespace reknit::simulator {
namespace {

// The model does not tell which owners have changed, nor whether an event's edge has waited.
RecordCounts as_the_model_counts(RecordCounts counts, bool are_events) {
  using enum Outcome;
  for (const Outcome outcome : {unchanged, ignored, deferred, dangling}) {
    if (are_events || outcome >= ignored) counts[applied] += std::exchange(counts[outcome], 0);
  }
  return counts;
}

std::string text_of_counts(const RecordCounts& counts) {
  std::string text;
  for (std::size_t index = 0; index < outcome_names.size(); ++index) {
    if (counts.by_outcome.at(index) > 0)
      text += fmt::format(" {}={}", outcome_names.at(index), counts.by_outcome.at(index));
  }
  return text;
}

// Empty if it fits.
std::string misfit_of(const Possibility& state, const RecordCounts* counts, const Facts* graph) {
  if (state.is_refused != (counts == nullptr))
    return state.is_refused ? "the run was not refused" : "the run was refused";
  if (graph != nullptr) {
    const Facts expected = state.model.graph();
    if (expected != *graph) return "the graph is not the model's:" + differences(expected, *graph);
  }
  if (counts == nullptr || !state.counts) return {};
  const RecordCounts found = as_the_model_counts(*counts, state.followed > 0);
  if (found.by_outcome == state.counts->by_outcome) return {};
  return fmt::format("the records are counted as{}, and by the model as{}", text_of_counts(found),
                     text_of_counts(*state.counts));
}

void follow_from(const World& world, const std::vector<Entry>& events, Possibility state,
                 std::size_t end, bool is_file, std::vector<Possibility>& to) {
  Counts counts;
  for (std::size_t next = state.followed + 1; next <= end; ++next) {
    if (next < end && (is_file || !events[next - 1].ends_epoch)) continue;
    const auto epoch = std::span(events).subspan(state.followed, next - state.followed);
    counts += Counts{state.model.follow(world, epoch)};
    state.followed = next;
  }
  state.counts = counts.records;
  to.push_back(std::move(state));
}

}  // namespace

Rule rule_of_reading(const World& world, const Reading& reading, bool refuses_unread_keys,
                     bool refuses_rejects) {
  const bool lacks_key = std::ranges::any_of(
      reading.entries, [](const Entry& entry) { return entry.record.is_unreadable; });
  return [=, &world](const Possibility& from, bool /*stopped*/, std::vector<Possibility>& to) {
    Possibility next{from.model};
    next.counts = next.model.read(world, reading);
    if ((refuses_unread_keys && lacks_key) || (refuses_rejects && next.counts->rejected() > 0))
      return to.push_back({.model = from.model, .is_refused = true});
    to.push_back(next);
    // An upsert that only repeats what is there need not take a later place.
    if (reading.patches && next.model.has_content_of(from.model) &&
        next.model.graph() == from.model.graph())
      to.push_back({.model = from.model, .counts = next.counts});
  };
}

Rule rule_of_following(const World& world, const std::vector<Entry>& events, bool is_file) {
  return [=, &world](const Possibility& from, bool stopped, std::vector<Possibility>& to) {
    for (std::size_t end = stopped ? 1 : events.size(); end <= events.size(); ++end) {
      if (!is_file && end > 0 && !events[end - 1].ends_epoch) continue;
      if (end >= from.followed) follow_from(world, events, from, end, is_file, to);
      if (is_file && from.followed > 0) follow_from(world, events, {from.model}, end, true, to);
    }
  };
}

Rule rule_of_change(const std::function<void(Model&)>& change) {
  return [=](const Possibility& from, bool /*stopped*/, std::vector<Possibility>& to) {
    change(to.emplace_back(Possibility{.model = from.model, .counts = RecordCounts()}).model);
  };
}

void Oracle::note_stopped(const Rule& rule) {
  if (!rule) return;
  std::vector<Possibility> next = states_;
  for (const Possibility& state : states_) rule(state, true, next);
  keep(std::move(next));
}

void Oracle::note_ended(const Rule& rule, const RecordCounts* counts, const Facts* graph) {
  if (!rule) return;
  std::vector<Possibility> next;
  for (const Possibility& state : states_) rule(state, false, next);
  std::string least_misfit;
  std::erase_if(next, [&](const Possibility& state) {
    const std::string misfit = misfit_of(state, counts, graph);
    if (least_misfit.empty() || misfit.size() < least_misfit.size()) least_misfit = misfit;
    return !misfit.empty();
  });
  if (next.empty()) throw Failure(least_misfit);
  keep(std::move(next));
}

void Oracle::begin_events() {
  for (Possibility& state : states_) state.followed = 0;
}

void Oracle::keep(std::vector<Possibility> states) {
  states_.clear();
  for (Possibility& state : states) {
    const auto is_same = [&](const Possibility& other) {
      return other.followed == state.followed && other.model == state.model;
    };
    if (std::ranges::none_of(states_, is_same))
      states_.push_back({std::move(state.model), state.followed});
  }
}

}  // namespace reknit::simulator
