#include <chrono>
#include <optional>

#include "core/functions/functions.h"
#include "core/values/moment.h"

namespace reknit {
namespace {

namespace chrono = std::chrono;

std::optional<chrono::year_month_day> date_in(std::string_view text, std::string_view format) {
  Moment moment;
  if (!read_moment_as(text, format, moment).empty()) return std::nullopt;
  const chrono::year_month_day date(chrono::year(moment.year), chrono::month(moment.month),
                                    chrono::day(moment.day));
  return date.ok() ? std::optional(date) : std::nullopt;
}

std::optional<chrono::year_month_day> date_in(const Node& node, std::string_view format) {
  return node.kind == NodeKind::text ? date_in(node.text, format) : std::nullopt;
}

const Node* parts_of(const Call& call, std::string_view format) {
  const auto date = date_in(call.argument(), format);
  if (!date) return nullptr;
  call.arena.open(NodeKind::list);
  call.arena.add({.kind = NodeKind::integer, .integer = static_cast<int>(date->year())});
  call.arena.add({.kind = NodeKind::integer, .integer = static_cast<unsigned>(date->month())});
  call.arena.add({.kind = NodeKind::integer, .integer = static_cast<unsigned>(date->day())});
  return call.arena.finish();
}

const Node* parse_date_standard(const Call& call) {
  return parts_of(call, "%Y-%m-%d");
}

const Node* parse_date_conf(const Call& call) {
  return parts_of(call, "%Y%m%d");
}

// In UTC, so that the graph does not depend on the machine that loads it.
const Node* parse_date_standard_to_epoch(const Call& call) {
  const auto date = date_in(call.argument(), "%Y-%m-%d");
  if (!date) return nullptr;
  return call.arena.real(
      chrono::duration<double>(chrono::sys_days(*date).time_since_epoch()).count());
}

const Node* parse_date_yahoo(const Call& call) {
  const std::string_view date = python_text(call.argument(), call.arena);
  return call.arena.text(call.arena.buffer().append(date).append("T12:00:00Z"));
}

const Node* parse_date_ibes(const Call& call) {
  const std::string_view date = python_text(call.argument(0), call.arena);
  const std::string_view time = python_text(call.argument(1), call.arena);
  std::string_view rest = date;
  if (take_digits(rest).size() != 8 || call.argument(1).kind == NodeKind::null) return nullptr;
  std::string& out = call.arena.buffer();
  out.append(date, 0, 4).append("-").append(date, 4, 2).append("-").append(date, 6, 2);
  return call.arena.text(out.append("T").append(time).append("Z"));
}

// The year of a citation's date. What is not understood stays as it is.
const Node* parse_date_reference(const Call& call) {
  if (call.argument().kind != NodeKind::text) return nullptr;
  const std::string_view text = call.argument().text;
  std::string_view rest = text;
  if (take_digits(rest).size() != 4) return &call.argument();
  // A day follows the month with a suffix of any two letters, as in "1999, May 3rd".
  const bool has_day = rest.starts_with(", ") && rest.find(' ', 2) != std::string_view::npos;
  Moment moment;
  for (const std::string_view format : {"%Y", "%Y-%m", "%Y, %B", "%Y, %B %d"}) {
    if (format.ends_with("%d") != has_day || (rest.starts_with(',') && !rest.starts_with(", "))) {
      continue;
    }
    if (read_moment_as(text.substr(0, text.size() - (has_day ? 2 : 0)), format, moment).empty()) {
      return call.arena.integer(moment.year);
    }
  }
  return &call.argument();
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
