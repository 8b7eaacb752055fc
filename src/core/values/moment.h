#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/values/spelling.h"

namespace reknit {

// A date, or a date and a time, as it was written. Its fields are not yet checked.
struct Moment {
  int year = 0;
  int month = 0;
  int day = 0;

  bool has_time = false;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int nanosecond = 0;
  std::optional<int> offset_minutes;  // East of UTC.
};

// Reads any spelling that allows only one reading.
[[nodiscard]] Flaw read_moment(std::string_view text, Moment& moment);

inline constexpr std::size_t most_format_bytes = 100;
// Reads the one spelling that a format such as %d/%m/%Y describes.
[[nodiscard]] Flaw read_moment_as(std::string_view text, std::string_view format, Moment& moment);
[[nodiscard]] Flaw check_moment_format(std::string_view format);

// Replaces `iso` with the text of the time that put_moment() would pack.
[[nodiscard]] Flaw spell_moment(const Moment& moment, std::string& iso);
// Appends the moment as a packed time, in UTC if it has an offset, or else appends nothing.
[[nodiscard]] Flaw put_moment(std::string& out, const Moment& moment);

}  // namespace reknit
