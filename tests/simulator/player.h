#pragma once

#include <cstdint>

#include "history.h"

namespace reknit::simulator {

// Plays a history in the working folder, and throws a `Failure` if Reknit breaks a promise.
// Returns a digest of what happened.
std::uint64_t play(const History& history, bool narrates);

}  // namespace reknit::simulator
