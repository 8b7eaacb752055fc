#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "facts.h"
#include "machine.h"
#include "target/target.h"

namespace reknit::simulator {

// A graph store in memory, which outlives the machine's crashes and has faults of its own. It is
// stricter than a real one: a row that breaks the contract of its operation is a `Failure`.
struct Server {
  struct State {
    Checkpoint checkpoint;
    Facts facts;
  };

  std::unique_ptr<Target> connect(Machine& machine);
  // Without the owners' hashes.
  Facts graph() const;

  bool has_transactions = false;
  bool takes_seed = false;
  State state;
  std::vector<State> past;  // What it can be rolled back to.
  bool keeps_past = true;
  // It has refused an element that it may still lack, so an edge may rightly lack an end.
  bool has_refused = false;
};

}  // namespace reknit::simulator
