#pragma once

#include "ledger/compare.h"
#include "run/binding.h"

namespace reknit {

// For a target that Reknit has written in epochs which the ledger lacks. Those may have given
// values to a type that the ledger knows only by its keys.
Charges charges_of_own_work(const Binding& binding, const Catalog& catalog);

// For a target that lacks the ledger's last epochs. Those may have taken away a type's last values.
Charges charges_of_older_work(const Binding& binding, const Catalog& catalog);

// Works out an epoch in which the ledger takes on what the target holds beyond it, and sends
// nothing. `was_written_by_reknit` says that the target has another ledger's checkpoint.
// Returns warnings.
std::set<std::string> adopt(Epoch& epoch, const Binding& binding, TargetCopy& copy,
                            bool was_written_by_reknit);

}  // namespace reknit
