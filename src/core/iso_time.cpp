#include "core/iso_time.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/lists.h"

namespace reknit {
namespace {

namespace chrono = std::chrono;

inline bool take(std::string_view& text, std::string_view any_of) {
  if (text.empty() || !is_among(text.front(), any_of)) return false;
  text.remove_prefix(1);
  return true;
}

inline bool take_number(std::string_view& text, std::size_t digits, int most, int& number) {
  number = 0;
  for (std::size_t at = 0; at < digits; ++at) {
    if (at == text.size() || text[at] < '0' || text[at] > '9') return false;
    number = number * 10 + (text[at] - '0');
  }
  text.remove_prefix(digits);
  return number <= most;
}

bool take_clock(std::string_view& text, IsoTime& time) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (!take_number(text, 2, 23, hour) || !take(text, ":") || !take_number(text, 2, 59, minute) ||
      (take(text, ":") && !take_number(text, 2, 59, second))) {
    return false;
  }
  time.at += chrono::hours(hour) + chrono::minutes(minute) + chrono::seconds(second);
  if (!take(text, ".")) return true;
  const std::size_t size = text.size();
  for (int digit = 0, worth = 100'000; take_number(text, 1, 9, digit); worth /= 10) {
    time.at += chrono::microseconds(digit * worth);
  }
  return text.size() < size;
}

bool take_zone(std::string_view& text, IsoTime& time) {
  time.has_zone = !text.empty();
  if (text.empty() || take(text, "Zz")) return true;
  take(text, " ");
  const int sign = text.starts_with('-') ? -1 : 1;
  int hours = 0;
  int minutes = 0;
  if (!take(text, "+-") || !take_number(text, 2, 23, hours)) return false;
  if ((take(text, ":") || !text.empty()) && !take_number(text, 2, 59, minutes)) return false;
  time.at -= sign * (chrono::hours(hours) + chrono::minutes(minutes));
  return true;
}

}  // namespace

std::string IsoTime::text() const {
  const auto midnight = chrono::floor<chrono::days>(at);
  const chrono::year_month_day date(midnight);
  std::string text =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (!has_time) return text;
  const chrono::hh_mm_ss clock(at - midnight);
  text += fmt::format(" {:02}:{:02}:{:02}", clock.hours().count(), clock.minutes().count(),
                      clock.seconds().count());
  if (clock.subseconds().count() > 0) text += fmt::format(".{:06}", clock.subseconds().count());
  return text;
}

std::optional<IsoTime> IsoTime::plus(chrono::microseconds length) const {
  IsoTime later = *this;
  later.at += length;
  later.has_time = has_time || later.at != chrono::floor<chrono::days>(later.at);
  const bool is_in_range = later.at >= chrono::sys_days(chrono::year(1) / 1 / 1) &&
                           later.at < chrono::sys_days(chrono::year(10'000) / 1 / 1);
  return is_in_range ? std::optional(later) : std::nullopt;
}

std::optional<IsoTime> read_iso_time(std::string_view text) {
  int year = 0;
  int month = 0;
  int day = 0;
  if (!take_number(text, 4, 9999, year) || !take(text, "-") || !take_number(text, 2, 12, month) ||
      !take(text, "-") || !take_number(text, 2, 31, day)) {
    return std::nullopt;
  }
  const chrono::year_month_day date = chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  IsoTime time{.at = chrono::sys_days(date), .has_time = take(text, "Tt ")};
  if (time.has_time && (!take_clock(text, time) || !take_zone(text, time))) return std::nullopt;
  return text.empty() ? time.plus({}) : std::nullopt;
}

}  // namespace reknit
