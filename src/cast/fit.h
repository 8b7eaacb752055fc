#pragma once

#include <string_view>

#include "core/chunk.h"

namespace reknit {

// Why the target cannot hold this packed value; empty if it can.
std::string_view why_unfit(std::string_view packed, const TargetLimits& limits);

}  // namespace reknit
