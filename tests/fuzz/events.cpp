#include <algorithm>
#include <optional>

#include "checks.h"
#include "core/archive.h"
#include "core/packed_nodes.h"
#include "source/events/event_file.h"
#include "source/events/sequencer.h"
#include "source/text/json_text.h"
#include "targets.h"

namespace reknit::fuzz {
namespace {

using events::Event;

struct Gathered final : events::PackSink {
  void take(events::Pack& pack, const std::function<void()>& /*meanwhile*/) override {
    for (Event& event : std::exchange(pack.events, {})) all.push_back(std::move(event));
    pack.bytes = 0;
  }
  bool is_closed() const override { return false; }
  events::Position durable() const override { return {}; }
  bool is_congested() const override { return false; }

  std::vector<Event> all;
};

class MemoryShelf final : public events::Shelf {
 public:
  void scan(std::string_view prefix, const Visit& visit) const override {
    for (const auto& [key, value] : committed_) {
      if (key.starts_with(prefix) && !value.empty()) visit(key, value);
    }
  }
  void put(std::string_view key, std::string_view value) override {
    changes_[std::string(key)] = value;
  }
  void commit() {
    for (const auto& [key, value] : std::exchange(changes_, {})) committed_[key] = value;
  }

 private:
  std::map<std::string, std::string> committed_;
  std::map<std::string, std::string> changes_;
};

// The events that a sequencer gives out, packed.
std::vector<std::string> sequenced(const std::vector<Event>& events, bool restarts) {
  MemoryShelf shelf;
  std::vector<std::string> given;
  const events::Sequencer::Ends ends{
      .shelf = shelf,
      .is_mapped = [](const events::TableRef& table) { return table.name != "other"; },
      .apply = [&](const Event& event) { given.push_back(pack(event)); },
      .warn = [](const std::string& /*warning*/) {}};
  std::optional<events::Sequencer> sequencer(ends);
  for (const Event& event : events) {
    sequencer->add(event);
    if (!restarts) continue;
    sequencer->shelve();
    shelf.commit();
    sequencer.emplace(ends);
  }
  require(given.size() + sequencer->waiting_events() == events.size(),
          "each event has come out once, or is waiting");
  require(sequencer->waiting_events() == 0 || !sequencer->hold_up().empty(), "a wait has a reason");
  sequencer->expect_losses();
  sequencer->give_up(sequencer->arrivals());
  return given;
}

void require_sound_event(const Event& event) {
  std::vector<Node> nodes;
  for (const std::string* row : {&event.before, &event.after}) {
    unpack_row(*row, nodes);
    require_sound(nodes.front());
    for (const Node& node : nodes)
      require(is_utf8(node.name) && is_utf8(node.text), "a row's text is UTF-8");
  }
  require(is_utf8(event.rejection.value), "what a reject keeps is UTF-8");
  require((event.kind == Event::Kind::malformed) != event.rejection.reason.empty(),
          "only a malformed event has a reason");
}

}  // namespace

bool try_events(std::string_view input) {
  const Piped file(input);
  Gathered read;
  const std::string refusal =
      refusal_of(ErrorKind::source, [&] { events::open_event_file(file.path())->run({}, read); });
  for (const Event& event : read.all) require_sound_event(event);
  const bool is_clean = std::none_of(read.all.begin(), read.all.end(), [](const Event& event) {
    return event.kind == Event::Kind::malformed;
  });

  // A restart reads all that waits, so many of them take quadratic time.
  constexpr std::size_t most_sequenced = 24;
  read.all.resize(std::min(read.all.size(), most_sequenced));
  require(sequenced(read.all, false) == sequenced(read.all, true),
          "a restart after each event changes nothing");
  return refusal.empty() && is_clean;
}

}  // namespace reknit::fuzz
