#include "manifest/read_time_filter.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>
#include <cmath>

#include "core/text.h"
#include "manifest/read_filter.h"

namespace reknit::manifest {
namespace {

constexpr double one_second = 1e6;
constexpr double minute = 60 * one_second;
constexpr double hour = 60 * minute;
constexpr double day = 24 * hour;
constexpr double longest = 10'000 * 366 * day;

constexpr auto units = std::to_array<std::pair<std::string_view, double>>({
    {"w week weeks", 7 * day},
    {"d day days", day},
    {"h hr hrs hour hours", hour},
    {"m t min mins minute minutes", minute},
    {"s sec secs second seconds", one_second},
    {"ms l milli millis millisecond milliseconds", 1e3},
    {"us u micro micros microsecond microseconds", 1},
    {"ns n nano nanos nanosecond nanoseconds", 1e-3},
});

// In microseconds. To pandas a capital M is a month, and a small one a minute.
std::optional<double> unit_named(const std::string& word) {
  for (const auto& [words, length] : units) {
    if (word != "M" && has_word(words, to_lower_ascii(word))) return length;
  }
  return std::nullopt;
}

// Reads the spellings of a pandas Timedelta: 90min, 1.5h, 1D 2h, 1 days 06:00:00 and P1DT2H.
std::optional<double> length_of(std::string text) {
  static const RE2 iso(R"(P((?:[\d.]+[WD])*)(?:T((?:[\d.]+[HMS])+))?)");
  static const RE2 part(R"((\d+\.?\d*|\.\d+) *([A-Za-z]+)[ ,]*)");
  static const RE2 clock(R"((\d+):([0-5]\d):([0-5]\d(?:\.\d+)?))");
  std::string date;
  std::string time;
  if (RE2::FullMatch(text, iso, &date, &time)) text = date + to_lower_ascii(time);

  double total = 0;
  double count = 0;
  std::string word;
  re2::StringPiece rest(text);
  while (RE2::Consume(&rest, part, &count, &word)) {
    const std::optional<double> unit = unit_named(word);
    if (!unit) return std::nullopt;
    total += count * *unit;
  }
  if (rest.empty()) return text.empty() ? std::nullopt : std::optional(total);
  std::array<double, 3> parts{};
  if (!RE2::FullMatch(rest, clock, &parts[0], &parts[1], &parts[2])) return std::nullopt;
  return total + parts[0] * hour + parts[1] * minute + parts[2] * one_second;
}

std::optional<std::chrono::microseconds> read_length(Fields& fields, std::string_view key) {
  static const RE2 calendar(R"(.*\d *(M|ME|MS|Q|[Yy]|(?i:mo|months?|yrs?|years?))([^A-Za-z].*)?)");
  const Name name = fields.name(key);
  if (!name) return std::nullopt;
  const std::optional<double> length = length_of(std::string(trim(name.text)));
  if (length && *length <= longest) return std::chrono::microseconds(std::llround(*length));
  if (!length && RE2::FullMatch(name.text, calendar)) {
    fields.error(name.where, fmt::format("'{}' cannot be in months or years, which vary", key),
                 "write days, as in 30D; minutes are 'min'");
  } else {
    fields.error(name.where, fmt::format("'{}' is not a length of time", key),
                 "write it as in 7D, 8h, 90min or 1W");
  }
  return std::nullopt;
}

std::optional<IsoTime> read_time(Fields& fields, std::string_view key) {
  const Name name = fields.name(key);
  const std::optional<IsoTime> time = read_iso_time(name.text);
  if (name && !time) {
    fields.error(name.where, fmt::format("'{}' must be a date, or a date and a time", key),
                 std::string(iso_time_hint));
  }
  return time;
}

void refuse_beside(Fields& fields, std::string_view key, std::string_view others) {
  for (const std::string& other : split(others, ' ')) {
    if (fields.find(key) == nullptr || fields.find(other) == nullptr) continue;
    fields.error(fields.where(key), fmt::format("'{}' cannot be used with '{}'", key, other),
                 "keep one of them");
    return;
  }
}

void read_interval(Fields& fields, TimeFilter& filter) {
  const auto interval = read_length(fields, "interval");
  if (!interval) return;
  const Position where = fields.where("interval");
  if (fields.find("start") == nullptr) {
    fields.error(where, "'interval' needs 'start'", "add the window's start, as in 2026-01-08");
  } else if (interval->count() == 0) {
    fields.error(where, "'interval' is zero, so no row would be read", "write it as in 7D");
  } else if (filter.start) {
    filter.end = filter.start->plus(*interval);
    if (!filter.end)
      fields.error(where, "'interval' ends after the year 9999", "leave it out for an open window");
  }
  filter.includes_start = true;
  filter.includes_end = false;
}

}  // namespace

TimeFilter read_time_filter(const YamlNode& node, Problems& problems) {
  Fields fields(&node, Place::time_filter,
                "column start end interval not_equals start_inclusive end_inclusive cursor overlap",
                problems);
  fields.require("column");
  TimeFilter filter{
      .column = fields.name("column").text,
      .start = read_time(fields, "start"),
      .end = read_time(fields, "end"),
      .includes_start = fields.flag("start_inclusive", true),
      .includes_end = fields.flag("end_inclusive", false),
      .has_cursor = fields.flag("cursor", false),
      .overlap = read_length(fields, "overlap").value_or(std::chrono::microseconds())};
  if (filter.start && filter.end && filter.start->at > filter.end->at) {
    problems.warn(fields.where("end"), "'end' is before 'start', so no row is read", "swap them");
  }
  refuse_beside(fields, "interval", "end");
  refuse_beside(fields, "not_equals", "start end interval");
  if (fields.is_sound()) read_interval(fields, filter);
  if (const YamlNode* value = fields.find("not_equals"); value != nullptr && value->is_scalar()) {
    filter.not_equals = {Filter::Operator::unequal, filter.column, read_literal(*value)};
  } else if (value != nullptr) {
    fields.error(value->where, "'not_equals' must be one value", "use 'filters' for more");
  }
  if (fields.is_sound() && fields.find("overlap") != nullptr && !filter.has_cursor) {
    fields.error(fields.where("overlap"), "'overlap' needs 'cursor: true'",
                 "add that, or remove this");
  }
  return filter;
}

}  // namespace reknit::manifest
