#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace reknit {

inline constexpr std::int64_t seconds_per_day = 86'400;

// A bound of a time window. It never passes through the host's time zone.
struct IsoTime {
  std::chrono::sys_time<std::chrono::microseconds> at;  // In UTC if it was given with a zone.
  bool has_time = false;
  bool has_zone = false;

  // As in "2026-01-08" or "2026-01-08 06:00:00", with no zone.
  std::string text() const;
  // Nothing if that is outside the years 1 to 9999.
  std::optional<IsoTime> plus(std::chrono::microseconds length) const;
};

// Reads 2026-01-08, or that and 06:00, 06:00:00 or 06:00:00.5 after a T or a space, with Z or an
// offset if it has one. Digits past the microsecond are dropped.
std::optional<IsoTime> read_iso_time(std::string_view text);

inline constexpr std::string_view iso_time_hint =
    "write it as 2026-01-08, 2026-01-08T06:00:00 or 2026-01-08T06:00:00+01:00";

}  // namespace reknit
