#pragma once

#include <string_view>

#include "ledger/epoch.h"

namespace reknit {

// Whether any of these claims is on a vertex that the plan erases, or on an edge of one.
bool names_erased(const Schema& schema, const EpochPlan& plan, std::string_view claims);

// A deletion leaves what other owners say of a vertex, so that it can return. This takes that out
// too, with the rejects and the kept fields, in one pass over all owners.
void erase_traces(Epoch& epoch, const EpochPlan& plan);

}  // namespace reknit
