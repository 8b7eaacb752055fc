#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <iterator>
#include <optional>

#include "core/functions/functions.h"
#include "core/functions/unicode.h"
#include "core/values/compare.h"
#include "core/values/convert.h"
#include "core/values/spelling.h"

namespace reknit {
namespace {

// Python allows padding, a plus sign, digits of any script, and single underscores between them.
template <typename Number>
std::optional<Number> parse(std::string_view text, Arena& arena) {
  text = unicode::strip(text);
  if (take_prefix(text, "+") && text.starts_with('-')) return std::nullopt;
  std::string& plain = arena.buffer();
  while (!text.empty()) {
    std::int32_t character = unicode::take(text);
    if (character >= 0x80) {
      const std::optional<int> digit = unicode::digit_value(character);
      if (!digit) return std::nullopt;
      character = '0' + *digit;
    }
    const bool follows_gap = plain.size() > 1 && plain.back() == '_' && is_digit(plain.rbegin()[1]);
    if (follows_gap && is_digit(static_cast<char>(character))) plain.pop_back();
    plain.push_back(static_cast<char>(character));
  }
  Number number{};
  const char* const end = plain.data() + plain.size();
  const auto [stop, failure] = std::from_chars(plain.data(), end, number);
  return failure == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<double> real_of(const Node& node, Arena& arena) {
  switch (node.kind) {
    case NodeKind::boolean:
    case NodeKind::integer:
      return static_cast<double>(node.integer);
    case NodeKind::real:
      return node.real;
    case NodeKind::huge_number:
    case NodeKind::text:
      return parse<double>(node.text, arena);
    default:
      return std::nullopt;
  }
}

const Node* truncated(double value, Arena& arena) {
  return std::abs(value) < 0x1p63 ? arena.integer(static_cast<std::int64_t>(value)) : nullptr;
}

const Node* to_int(const Call& call) {
  const Node& node = call.argument();
  if (node.kind == NodeKind::real) return truncated(node.real, call.arena);
  if (node.kind == NodeKind::integer || node.kind == NodeKind::boolean) {
    return call.arena.integer(node.integer);
  }
  const auto number =
      node.kind == NodeKind::text ? parse<std::int64_t>(node.text, call.arena) : std::nullopt;
  return number ? call.arena.integer(*number) : nullptr;
}

const Node* to_float(const Call& call) {
  const std::optional<double> number = real_of(call.argument(), call.arena);
  return number ? call.arena.real(*number) : nullptr;
}

const Node* to_str(const Call& call) {
  return call.arena.text(python_text(call.argument(), call.arena));
}

const Node* to_bool(const Call& call) {
  return call.arena.boolean(is_truthy(call.argument()));
}

const Node* try_int(const Call& call) {
  const Node* number = to_int(call);
  return number != nullptr ? number : &call.argument();
}

const Node* round_str(const Call& call) {
  constexpr std::int64_t most_digits = 300;
  std::optional<double> number = real_of(call.argument(), call.arena);
  const Node& digits = call.param("ndigits");
  if (!number) return nullptr;
  if (digits.kind == NodeKind::null) return truncated(std::nearbyint(*number), call.arena);
  if (digits.kind != NodeKind::integer) return nullptr;
  if (digits.integer < 0) {
    const double unit =
        std::pow(10.0, -static_cast<double>(std::max(digits.integer, -most_digits)));
    return call.arena.real(*number - std::remainder(*number, unit));
  }
  // Printing rounds the exact value, where multiplying by a power of ten would not.
  std::string& text = call.arena.buffer();
  fmt::format_to(std::back_inserter(text), "{:.{}f}", *number,
                 std::min(digits.integer, most_digits));
  std::from_chars(text.data(), text.data() + text.size(), *number);
  return call.arena.real(*number);
}

void put_repr(std::string& out, const Node& node) {
  if (node.kind == NodeKind::text) return unicode::put_quoted(out, node.text);
  if (node.kind == NodeKind::null) {
    out.append("None");
  } else if (node.kind == NodeKind::boolean) {
    out.append(node.integer != 0 ? "True" : "False");
  } else if (node.kind == NodeKind::list || node.has_fields()) {
    out.push_back(node.has_fields() ? '{' : '[');
    for (const Node& child : Children(node)) {
      if (&child != node.first_child()) out.append(", ");
      if (node.has_fields()) {
        unicode::put_quoted(out, child.name);
        out.append(": ");
      }
      put_repr(out, child);
    }
    out.push_back(node.has_fields() ? '}' : ']');
  } else {
    out.append(to_text(node));
  }
}

}  // namespace

std::string_view python_text(const Node& node, Arena& arena) {
  if (node.kind == NodeKind::text) return node.text;
  if (node.kind == NodeKind::integer) return arena.keep(fmt::format_int(node.integer).c_str());
  std::string text;
  put_repr(text, node);
  return arena.keep(text);
}

std::vector<Function> python_functions() {
  return {{"int", to_int}, {"float", to_float}, {"str", to_str}, {"bool", to_bool}};
}

std::vector<Function> number_functions() {
  return {{"try_int", try_int}, {"round_str", round_str, "ndigits"}};
}

}  // namespace reknit
