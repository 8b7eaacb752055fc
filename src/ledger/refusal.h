#pragma once

#include <string>
#include <string_view>

#include "core/chunk.h"
#include "ledger/epoch.h"

namespace reknit {

// The row of an element that the target refused.
struct RefusalRow {
  Delta::Kind retry{};
  // Packed nulls, for the properties that the target was to lose. The ledger has forgotten them,
  // and once the manifest drops one, nothing else tells it from a property of someone else's.
  std::string removed;
  std::string reason;

  static RefusalRow of(const ElementType& type, Operation operation, std::string_view patch,
                       std::string_view reason);
  static RefusalRow from(std::string_view row);
  std::string pack() const;
};

// Names each property of Reknit's that an element may have in a target which is in doubt.
std::string possibly_held(const Epoch& epoch, std::string_view element, std::string_view known);

}  // namespace reknit
