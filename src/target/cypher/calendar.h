#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Between the text of a time value and the counts that servers use.
namespace reknit::cypher {

enum class TimeForm : std::uint8_t { date, local, utc };

struct Time {
  TimeForm form{};
  std::int64_t seconds = 0;  // Since 1970-01-01T00:00:00.
  std::int64_t nanoseconds = 0;

  bool operator==(const Time&) const = default;
};

// Nothing unless the text is spelled exactly as a time value is.
std::optional<Time> parse_time(std::string_view text);
// Nothing outside the years 0 to 9999, or if the nanoseconds are no fraction of a second.
std::optional<std::string> format_time(const Time& time);
// As in "06:00:00.250".
std::string format_time_of_day(std::int64_t seconds, std::int64_t nanoseconds);

}  // namespace reknit::cypher
