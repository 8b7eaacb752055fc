#include "target/cypher/calendar.h"

#include <fmt/format.h>

#include <charconv>
#include <chrono>

#include "core/iso_time.h"

namespace reknit::cypher {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t first_second = -62'167'219'200;  // Of the year 0.
constexpr std::int64_t last_second = 253'402'300'799;   // Of the year 9999.
constexpr std::size_t date_size = 10;
constexpr std::size_t fraction_start = 20;

// Zero for what is not a number: parse_time finds that out by spelling its result again.
unsigned digits_at(std::string_view text, std::size_t start, std::size_t size) {
  unsigned number = 0;
  if (start + size <= text.size()) std::from_chars(&text[start], &text[start] + size, number);
  return number;
}

}  // namespace

std::optional<Time> parse_time(std::string_view text) {
  const chrono::year_month_day date{chrono::year(static_cast<int>(digits_at(text, 0, 4))),
                                    chrono::month(digits_at(text, 5, 2)),
                                    chrono::day(digits_at(text, 8, 2))};
  if (!date.ok()) return std::nullopt;
  Time time{TimeForm::date, chrono::sys_days(date).time_since_epoch().count() * seconds_per_day};
  if (text.size() > date_size) {
    time.form = text.ends_with('Z') ? TimeForm::utc : TimeForm::local;
    time.seconds +=
        digits_at(text, 11, 2) * 3600 + digits_at(text, 14, 2) * 60 + digits_at(text, 17, 2);
    for (std::size_t group = 0; group < 3; ++group) {
      time.nanoseconds = time.nanoseconds * 1000 + digits_at(text, fraction_start + 3 * group, 3);
    }
  }
  if (format_time(time) != text) return std::nullopt;
  return time;
}

std::optional<std::string> format_time(const Time& time) {
  if (time.seconds < first_second || time.seconds > last_second) return std::nullopt;
  if (time.nanoseconds < 0 || time.nanoseconds >= std::nano::den) return std::nullopt;
  const chrono::sys_seconds moment{chrono::seconds(time.seconds)};
  const auto day = chrono::floor<chrono::days>(moment);
  const chrono::year_month_day date(day);
  std::string text = fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                                 unsigned{date.day()});
  if (time.form == TimeForm::date) return text;
  return fmt::format("{}T{}{}", text, format_time_of_day((moment - day).count(), time.nanoseconds),
                     time.form == TimeForm::utc ? "Z" : "");
}

std::string format_time_of_day(std::int64_t seconds, std::int64_t nanoseconds) {
  std::string text =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (nanoseconds == 0) return text;
  text += fmt::format(".{:09}", nanoseconds);
  while (text.ends_with("000")) text.resize(text.size() - 3);
  return text;
}

}  // namespace reknit::cypher
