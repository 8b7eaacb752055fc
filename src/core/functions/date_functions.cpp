#include <algorithm>
#include <chrono>
#include <optional>
#include <vector>

#include "core/functions/functions.h"
#include "core/functions/pieces.h"
#include "core/functions/unicode.h"
#include "core/values/moment.h"
#include "core/values/spelling.h"

namespace reknit {
namespace {

namespace chrono = std::chrono;

// Zero unless the text is digits alone, and at most that many.
unsigned number_in(std::string_view text, std::size_t most_digits) {
  unsigned number = 0;
  if (text.size() > most_digits || !std::all_of(text.begin(), text.end(), is_digit)) return 0;
  for (const char digit : text) number = number * 10 + static_cast<unsigned>(digit - '0');
  return number;
}

// Zero unless the text starts with a year.
int year_of(std::string_view text) {
  return text.size() < 4 ? 0 : static_cast<int>(number_in(text.substr(0, 4), 4));
}

// A year, a month and a day, as Python reads them: the last two need no leading zero.
std::optional<chrono::year_month_day> date_in(const Node& node, std::string_view separator) {
  const int year = node.kind == NodeKind::text ? year_of(node.text) : 0;
  if (year == 0) return std::nullopt;
  for (const std::size_t width : {2, 1}) {
    std::string_view rest = node.text.substr(4);
    if (!take_prefix(rest, separator)) break;
    const chrono::month month(number_in(unicode::take(rest, width), width));
    if (!take_prefix(rest, separator)) continue;
    const chrono::day day(take_prefix(rest, " ") ? number_in(rest, 1) : number_in(rest, 2));
    if (!month.ok() || !day.ok()) continue;
    const chrono::year_month_day date(chrono::year(year), month, day);
    return date.ok() ? std::optional(date) : std::nullopt;
  }
  return std::nullopt;
}

const Node* parts_of(const Call& call, std::string_view separator) {
  const auto date = date_in(call.argument(), separator);
  if (!date) return nullptr;
  call.arena.open(NodeKind::list);
  call.arena.add({.kind = NodeKind::integer, .integer = static_cast<int>(date->year())});
  call.arena.add({.kind = NodeKind::integer, .integer = static_cast<unsigned>(date->month())});
  call.arena.add({.kind = NodeKind::integer, .integer = static_cast<unsigned>(date->day())});
  return call.arena.finish();
}

const Node* parse_date_standard(const Call& call) {
  return parts_of(call, "-");
}

const Node* parse_date_conf(const Call& call) {
  return parts_of(call, "");
}

// In UTC, so that the graph does not depend on the machine that loads it.
const Node* parse_date_standard_to_epoch(const Call& call) {
  const auto date = date_in(call.argument(), "-");
  if (!date) return nullptr;
  return call.arena.real(
      chrono::duration<double>(chrono::sys_days(*date).time_since_epoch()).count());
}

const Node* parse_date_yahoo(const Call& call) {
  const std::string_view date = python_text(call.argument(), call.arena);
  return call.arena.text(call.arena.buffer().append(date).append("T12:00:00Z"));
}

const Node* parse_date_ibes(const Call& call) {
  if (call.argument(0).kind == NodeKind::null || call.argument(1).kind == NodeKind::null)
    return nullptr;
  std::string_view date = python_text(call.argument(0), call.arena);
  const std::string_view time = python_text(call.argument(1), call.arena);
  std::string& out = call.arena.buffer();
  for (const std::size_t width : {4, 2}) out.append(unicode::take(date, width)).push_back('-');
  return call.arena.text(out.append(date).append("T").append(time).append("Z"));
}

// The year of a citation's date. What is not understood stays text, with its month cut short.
const Node* parse_date_reference(const Call& call) {
  if (call.argument().kind != NodeKind::text) return nullptr;
  const std::string_view text = call.argument().text;
  const int year = year_of(text);
  if (text.find(", ") == std::string_view::npos)
    return year > 0 ? call.arena.integer(year) : &call.argument();

  std::vector<std::string_view> words;
  for_each_piece(text, " ", [&](std::string_view word) { words.push_back(word); });
  std::string& date = call.arena.buffer().append(words[0]).append(" ");
  date.append(unicode::take(words[1], 3));
  const bool has_day = words.size() == 3;
  if (has_day) {
    const auto is_suffix = [&](std::string_view suffix) { return words[2].ends_with(suffix); };
    const auto suffixes = {"st", "nd", "rd", "th"};
    if (std::any_of(suffixes.begin(), suffixes.end(), is_suffix)) words[2].remove_suffix(2);
    date.append(" ").append(words[2]);
  }
  Moment moment;
  const bool is_date =
      year > 0 && words[0].substr(4) == "," &&
      read_moment_as(date, has_day ? "%Y, %b %d" : "%Y, %b", moment).empty() &&
      (!has_day ||
       (chrono::year(year) / chrono::month(moment.month) / chrono::day(moment.day)).ok());
  return is_date ? call.arena.integer(year) : call.arena.text(date);
}

}  // namespace

std::vector<Function> date_functions() {
  return {{"parse_date_standard", parse_date_standard},
          {"parse_date_conf", parse_date_conf},
          {"parse_date_standard_to_epoch", parse_date_standard_to_epoch},
          {"parse_date_yahoo", parse_date_yahoo},
          {"parse_date_ibes", parse_date_ibes, "", 2},
          {"parse_date_reference", parse_date_reference}};
}

}  // namespace reknit
