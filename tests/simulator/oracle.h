#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model.h"

namespace reknit::simulator {

// One state that the ledger may be in.
struct Possibility {
  Model model;
  std::size_t followed = 0;  // How many of the step's events it has.
  // Of the command that led here. Without them any will do.
  std::optional<RecordCounts> counts;
  bool is_refused = false;
};

// Adds each state in which a command may leave one. If it is `stopped`, these are beside the one
// that it began with. An empty rule allows anything.
using Rule =
    std::function<void(const Possibility& from, bool stopped, std::vector<Possibility>& to)>;

Rule rule_of_reading(const World& world, const Reading& reading, bool refuses_unread_keys,
                     bool refuses_rejects);
// A file's events are one epoch, and may be read again from their start.
Rule rule_of_following(const World& world, const std::vector<Entry>& events, bool is_file);
Rule rule_of_change(const std::function<void(Model&)>& change);

// A command that fails may or may not have committed, and nothing need tell which until later. So
// the model is a set of states, which each failure widens and each success narrows.
class Oracle {
 public:
  void note_stopped(const Rule& rule);
  // Throws a `Failure` if no state fits. Null counts are those of a refusal. The graph is null if
  // the target may be behind.
  void note_ended(const Rule& rule, const RecordCounts* counts, const Facts* graph);
  void begin_events();

 private:
  void keep(std::vector<Possibility> states);

  std::vector<Possibility> states_{1};
};

}  // namespace reknit::simulator
