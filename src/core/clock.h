#pragma once

#include <cstdint>
#include <string>

// Wall time, in milliseconds since 1970. It is only ever shown: no result depends on it.
namespace reknit {

std::uint64_t now_ms();
// As in "2026-01-08T06:00:00Z".
std::string utc_text(std::uint64_t time_ms);

}  // namespace reknit
