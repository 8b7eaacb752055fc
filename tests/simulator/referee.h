#pragma once

#include <functional>
#include <string>

#include "feed_reader.h"
#include "oracle.h"
#include "reknit/graph.h"
#include "server.h"

namespace reknit::simulator {

struct Command {
  std::string name;
  std::function<Report(Graph&)> run;
  Rule rule;
  bool is_sequel = false;
  bool must_end = false;     // Whether or not its step insists.
  bool meets_target = true;  // Or else it is about the ledger alone.
  // Whether it counts as changed just what differs between the graphs before and after.
  bool counts_net_changes = true;
  bool takes_over = false;
};

// Gives commands to the engine under their faults, and holds it to its promises after each.
class Referee final : private Observer {
 public:
  static constexpr const char* state_folder = "disk/state";

  Referee(const History& history, bool narrates);

  // Returns whether the command came to its end. Throws a `Failure`.
  bool give(const Manifest& manifest, const Command& command, const Step& step);
  void narrate(const std::string& text) const;
  // The ledger has been swapped for one that is in one of these states.
  void note_other_ledger(Oracle states);

  Machine machine;
  Server server;
  Oracle oracle;
  // The last command ended, and nothing has befallen the ledger or the target since.
  bool is_settled = true;

 private:
  bool attempt(const Manifest& manifest, const Command& command, const Step& step,
               std::vector<Fault> faults);
  void check_is_excused(const Error& error) const;
  void check_changes(const Report& report, const Facts& before, const Facts& after,
                     bool are_net) const;
  void note(const std::string& message) override;

  bool feeds_changes_;
  bool narrates_;
  FeedReader feed_;
};

}  // namespace reknit::simulator
