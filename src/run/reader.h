#pragma once

#include <vector>

#include "cast/caster.h"
#include "ledger/intake.h"
#include "ledger/known_texts.h"
#include "run/binding.h"
#include "run/inputs.h"
#include "run/journal.h"

namespace reknit {

struct ReadOptions {
  unsigned threads = 1;
  TargetLimits limits;
  bool is_sync = false;
  Relations::NameCheck check_names;
  std::vector<std::string> vertex_types;  // The only ones to write. Empty for all.
  KnownTexts* known_texts = nullptr;      // Without them, no text is remembered either.
};

// Reads the inputs to their ends, and casts their records into the intake on all threads.
// The edge types that records name join the binding's catalog.
[[nodiscard]] CastNotices read_inputs(std::vector<Input>& inputs, Binding& binding,
                                      const ReadOptions& options, Intake& intake, Journal& journal);

}  // namespace reknit
