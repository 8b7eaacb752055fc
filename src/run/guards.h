#pragma once

#include "ledger/epoch.h"
#include "reknit/options.h"

namespace reknit {

// Throws a `guard` error if the epoch rejects or removes more than the run allows.
void check_guards(const Epoch& epoch, const Catalog& before, const EpochPlan& plan,
                  const RunOptions& run);

}  // namespace reknit
