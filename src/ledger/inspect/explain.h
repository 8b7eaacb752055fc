#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.h"
#include "reknit/explanation.h"

namespace reknit {

// Tells from the ledger alone how a vertex came to be as it is. Nothing leads from an element back
// to the owners that claim it, so this takes one pass over all owners, in bounded memory.
struct Explainer {
  const Ledger& ledger;
  const Schema& schema;  // The ledger's, and perhaps more.
  const EpochPlan& plan;
  const std::vector<PastRun>& history;
  const WhyOptions& options;
  Scratch& scratch;

  // A vertex whose version id is null stands for a key that has no version.
  Explanation explain(const std::string& vertex) const;
};

}  // namespace reknit
