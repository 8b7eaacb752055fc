#pragma once

#include "ledger/intake.h"
#include "ledger/waiting.h"

// What the ledger keeps of a reject, in words. The caller names the resource.
namespace reknit {

Reject describe_reject(const StoredRejection& stored);
Reject describe_reject(const Schema& schema, const MissingEnd& end);
// From a row of the elements that the target refused.
Reject describe_refusal(const Schema& schema, std::string_view element, std::string_view row);

}  // namespace reknit
