#include <algorithm>
#include <array>
#include <span>

#include "core/values/moment.h"

namespace reknit {
namespace {

constexpr Flaw not_a_date =
    "not a date in a known spelling; write it as 2026-12-31, or give the property a `format`";
constexpr Flaw not_a_time =
    "not a time in a known spelling; write it as 2026-12-31T18:30:00+01:00, or give the property "
    "a `format`";

constexpr std::array<std::string_view, 12> months = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> weekdays = {"monday", "tuesday",  "wednesday", "thursday",
                                                      "friday", "saturday", "sunday"};

// Of at most nine digits.
int number_of(std::string_view digits) {
  int number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  return number;
}

std::string_view leading_letters(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size() && to_lower(text[count]) >= 'a' && to_lower(text[count]) <= 'z') {
    ++count;
  }
  return text.substr(0, count);
}

bool take_word(std::string_view& text, std::string_view word) {
  if (!is_word(text.substr(0, word.size()), word)) return false;
  text.remove_prefix(word.size());
  return true;
}

// Takes one of the names, or three or more of its first letters. Gives its place from 1, or 0.
int take_name(std::string_view& text, std::span<const std::string_view> names) {
  const std::string_view letters = leading_letters(text);
  if (letters.size() < 3) return 0;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (!is_word(letters, names[at].substr(0, letters.size()))) continue;
    text.remove_prefix(letters.size());
    return static_cast<int>(at) + 1;
  }
  return 0;
}

bool skip_spaces(std::string_view& text) {
  const std::size_t size = text.size();
  while (take_space(text)) {
  }
  return text.size() < size;
}

// Takes what stands between the parts of a date, and gives its mark, or else a space.
char take_separator(std::string_view& text) {
  char mark = ' ';
  if (!text.empty() && std::string_view("-/.,").find(text.front()) != text.npos) {
    mark = text.front();
    text.remove_prefix(1);
  }
  skip_spaces(text);
  return mark;
}

// One of a date's three parts: a number, or the name of a month.
struct DatePart {
  int number = 0;
  std::size_t digits = 0;

  bool is_name() const { return digits == 0; }
  bool is_short() const { return digits == 1 || digits == 2; }
};

bool take_part(std::string_view& text, DatePart& part) {
  const std::string_view digits = take_digits(text);
  part.digits = digits.size();
  if (digits.size() > 4) return false;
  if (part.is_name()) {
    part.number = take_name(text, months);
    return part.number != 0;
  }
  part.number = number_of(digits);
  if (leading_letters(text).size() != 2) return true;
  for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) take_word(text, ordinal);
  return true;
}

// Tells day from month in a date that ends in its year.
Flaw place_day_and_month(DatePart first, DatePart second, char mark, Moment& moment) {
  bool is_day_first = false;
  if (first.is_name() || second.is_name()) {
    if (!first.is_short() && !second.is_short()) return not_a_date;
    is_day_first = second.is_name();
  } else if (!first.is_short() || !second.is_short()) {
    return not_a_date;
  } else if (mark == '.' || first.number > 12 || first.number == second.number) {
    is_day_first = true;  // Every country that writes points puts the day before the month.
  } else if (second.number <= 12) {
    return "either the day or the month may come first; give the property a `format`";
  }
  moment.day = is_day_first ? first.number : second.number;
  moment.month = is_day_first ? second.number : first.number;
  return {};
}

Flaw take_date(std::string_view& text, Moment& moment) {
  std::string_view rest = text;
  if (const std::string_view digits = take_digits(rest); digits.size() == 8) {
    moment.year = number_of(digits.substr(0, 4));
    moment.month = number_of(digits.substr(4, 2));
    moment.day = number_of(digits.substr(6));
    text = rest;
    return moment.month <= 12 ? Flaw() : not_a_date;
  }

  if (text.find_first_not_of("0123456789.,") == text.npos &&
      std::count(text.begin(), text.end(), '.') < 2) {
    return "a number is not a date, since it does not tell its unit or its start; write it as "
           "2026-12-31, or declare it INT";
  }

  if (take_name(text, weekdays) != 0) take_separator(text);
  DatePart first;
  DatePart second;
  DatePart third;
  if (!take_part(text, first)) return not_a_date;
  const char mark = take_separator(text);
  if (!take_part(text, second)) return not_a_date;
  const char second_mark = take_separator(text);
  if (!take_part(text, third)) return not_a_date;
  const bool has_name = first.is_name() || second.is_name();
  if (!has_name && (mark != second_mark || mark == ',')) return not_a_date;

  if (first.digits == 4 && second.digits <= 2 && third.is_short()) {
    moment.year = first.number;
    moment.month = second.number;
    moment.day = third.number;
    return {};
  }
  if (third.is_short()) return "its year has no century; give the property a `format`";
  if (third.digits != 4) return not_a_date;
  moment.year = third.number;
  return place_day_and_month(first, second, mark, moment);
}

// Takes 6, 06:30, 06:30:15 or the same without colons. Gives the number of parts, or 0.
std::size_t take_clock(std::string_view& text, std::array<int, 3>& parts) {
  std::string_view digits = take_digits(text);
  std::size_t count = 0;
  if (digits.size() == 4 || digits.size() == 6) {
    for (; !digits.empty(); digits.remove_prefix(2))
      parts[count++] = number_of(digits.substr(0, 2));
    return count;
  }
  if (digits.empty() || digits.size() > 2) return 0;
  parts[count++] = number_of(digits);
  while (count < parts.size() && take_prefix(text, ":")) {
    digits = take_digits(text);
    if (digits.size() != 2) return 0;
    parts[count++] = number_of(digits);
  }
  return count;
}

Flaw take_fraction(std::string_view& text, Moment& moment) {
  if (!take_prefix(text, ".") && !take_prefix(text, ",")) return {};
  const std::string_view digits = take_digits(text);
  if (digits.empty()) return not_a_time;
  if (digits.find_first_not_of('0', 9) != digits.npos) return "finer than a nanosecond";
  moment.nanosecond = number_of(digits.substr(0, 9));
  for (std::size_t place = digits.size(); place < 9; ++place) moment.nanosecond *= 10;
  return {};
}

Flaw take_time(std::string_view& text, Moment& moment) {
  std::array<int, 3> clock{};
  const std::size_t parts = take_clock(text, clock);
  if (parts == 0) return not_a_time;
  moment.has_time = true;
  moment.hour = clock[0];
  moment.minute = clock[1];
  moment.second = clock[2];
  if (parts == 3) {
    if (const Flaw flaw = take_fraction(text, moment); !flaw.empty()) return flaw;
  }

  skip_spaces(text);
  const bool is_afternoon = take_word(text, "pm") || take_word(text, "p.m.");
  if (is_afternoon || take_word(text, "am") || take_word(text, "a.m.")) {
    if (moment.hour < 1 || moment.hour > 12) return not_a_time;
    moment.hour = moment.hour % 12 + (is_afternoon ? 12 : 0);
    skip_spaces(text);
    return {};
  }
  return parts > 1 ? Flaw() : not_a_time;
}

// Other names of zones, such as CST, mean different things in different places.
bool take_zone(std::string_view& text, Moment& moment) {
  if (take_word(text, "z") || take_word(text, "utc") || take_word(text, "gmt")) {
    moment.offset_minutes = 0;
  }
  const bool is_west = take_prefix(text, "-") || take_prefix(text, "\u2212");
  if (!is_west && !take_prefix(text, "+")) return true;
  std::array<int, 3> offset{};
  if (take_clock(text, offset) == 0 || offset[0] > 23 || offset[1] > 59 || offset[2] != 0) {
    return false;
  }
  moment.offset_minutes = (offset[0] * 60 + offset[1]) * (is_west ? -1 : 1);
  return true;
}

bool take_iso_date(std::string_view& text, Moment& moment) {
  constexpr std::string_view shape = "0000-00-00";
  if (text.size() < shape.size()) return false;
  for (std::size_t at = 0; at < shape.size(); ++at) {
    if (shape[at] == '-' ? text[at] != '-' : !is_digit(text[at])) return false;
  }
  moment.year = number_of(text.substr(0, 4));
  moment.month = number_of(text.substr(5, 2));
  moment.day = number_of(text.substr(8, 2));
  text.remove_prefix(shape.size());
  return true;
}

}  // namespace

Flaw read_moment(std::string_view text, Moment& moment) {
  if (!take_iso_date(text, moment)) {
    if (const Flaw flaw = take_date(text, moment); !flaw.empty()) return flaw;
  }
  if (text.empty()) return {};

  if (!take_word(text, "t")) {
    take_prefix(text, ",");
    if (!skip_spaces(text)) return not_a_date;
    if (take_word(text, "at")) skip_spaces(text);
  }
  if (const Flaw flaw = take_time(text, moment); !flaw.empty()) return flaw;
  return take_zone(text, moment) && text.empty() ? Flaw() : not_a_time;
}

}  // namespace reknit
