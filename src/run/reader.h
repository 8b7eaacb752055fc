#pragma once

#include <vector>

#include "ledger/intake.h"
#include "run/binding.h"
#include "run/inputs.h"
#include "run/journal.h"

namespace reknit {

struct ReadOptions {
  unsigned threads = 1;
  TargetLimits limits;
  bool is_sync = false;
};

// Reads the inputs to their ends, and casts their records into the intake on all threads.
void read_inputs(std::vector<Input>& inputs, const Binding& binding, const ReadOptions& options,
                 Intake& intake, Journal& journal);

}  // namespace reknit
