#include "source/text/odd_numbers.h"

#include <re2/re2.h>

#include <charconv>
#include <cmath>

#include "core/hash.h"
#include "source/text/splitter.h"

namespace reknit {
namespace {

// Random, so that no real string starts with it.
const std::string& disguise() {
  static const std::string prefix = random_id();
  return prefix;
}

template <typename Number>
bool is_out_of_range(std::string_view word) {
  Number number{};
  return std::from_chars(word.data(), word.data() + word.size(), number).ec ==
         std::errc::result_out_of_range;
}

bool is_not_finite(std::string_view word) {
  return word == "NaN" || word == "Infinity" || word == "-Infinity";
}

bool is_huge(std::string_view word) {
  static const RE2 number(R"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)");
  const bool is_integer = word.find_first_of(".eE") == std::string_view::npos;
  return (is_integer ? is_out_of_range<std::int64_t>(word) : is_out_of_range<double>(word)) &&
         RE2::FullMatch({word.data(), word.size()}, number);
}

std::size_t end_of_token(std::string_view json, std::size_t at) {
  if (json[at] != '"') return std::max(at + 1, json_word_stops.find_in(json, at));
  for (++at; at < json.size() && json[at] != '"';) at += json[at] == '\\' ? 2 : 1;
  return std::min(at + 1, json.size());
}

// A number in place of a name is malformed, and must stay so.
bool is_before_colon(std::string_view json, std::size_t at) {
  at = json.find_first_not_of(" \t\r\n", at);
  return at != std::string_view::npos && json[at] == ':';
}

}  // namespace

bool disguise_odd_numbers(std::string_view json, std::string& out) {
  out.clear();
  for (std::size_t at = 0; at < json.size();) {
    const std::string_view token = json.substr(at, end_of_token(json, at) - at);
    at += token.size();
    if (token[0] != '"' && (is_not_finite(token) || is_huge(token)) && !is_before_colon(json, at)) {
      out.append("\"").append(disguise()).append(token).append("\"");
    } else {
      out.append(token);
    }
  }
  return out.size() > json.size();
}

void reveal_odd_number(Node& node) {
  if (!node.text.starts_with(disguise())) return;
  node.text.remove_prefix(disguise().size());
  node.kind = NodeKind::huge_number;
  if (!is_not_finite(node.text)) return;
  node.kind = NodeKind::real;
  node.real = node.text == "NaN" ? NAN : node.text[0] == '-' ? -HUGE_VAL : HUGE_VAL;
  node.text = {};
}

}  // namespace reknit
