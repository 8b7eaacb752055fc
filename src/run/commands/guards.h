#pragma once

#include <optional>
#include <string>

#include "ledger/epoch.h"
#include "reknit/options.h"

namespace reknit {

struct Refusal {
  std::string reason;
  std::string hint;
  bool is_for_rejects = false;
};

// The first of the run's limits that the epoch is over.
std::optional<Refusal> find_refusal(const Epoch& epoch, const Catalog& before,
                                    const EpochPlan& plan, const RunOptions& run,
                                    const std::string& manifest);

}  // namespace reknit
