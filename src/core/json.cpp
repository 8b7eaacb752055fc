#include "core/json.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <utility>

namespace reknit {

void put_json_text(std::string& out, std::string_view utf8) {
  constexpr std::string_view escaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  out.push_back('"');
  for (const char byte : utf8) {
    if (static_cast<std::uint8_t>(byte) >= ' ' && byte != '"' && byte != '\\') {
      out.push_back(byte);
    } else if (const std::size_t place = escaped.find(byte); place != std::string_view::npos) {
      out.append({'\\', letters[place]});
    } else {
      out.append(fmt::format("\\u{:04x}", static_cast<int>(byte)));
    }
  }
  out.push_back('"');
}

void put_json_real(std::string& out, double value, int digits) {
  // Reknit writes no NaN or infinity, but others may have, and JSON has no number for them.
  if (!std::isfinite(value)) return put_json_text(out, fmt::format("{}", value));
  if (digits != all_digits) {
    const std::string rounded = fmt::format("{:.{}e}", value, digits - 1);
    std::from_chars(rounded.data(), rounded.data() + rounded.size(), value);
  }
  const std::string shortest = fmt::format("{}", value);
  out.append(shortest);
  if (shortest.find_first_of(".e") == std::string::npos) out.append(".0");
}

void put_json_value(std::string& out, const Value& value, int digits) {
  switch (value.kind) {
    case ValueKind::null:
      out.append("null");
      break;
    case ValueKind::boolean:
      out.append(value.integer != 0 ? "true" : "false");
      break;
    case ValueKind::integer:
      out.append(std::to_string(value.integer));
      break;
    case ValueKind::real:
      put_json_real(out, value.real, digits);
      break;
    case ValueKind::time:
    case ValueKind::text:
      put_json_text(out, value.text);
      break;
    case ValueKind::list:
      out.push_back('[');
      for (const Value& item : value.items) {
        if (&item != value.items.data()) out.push_back(',');
        put_json_value(out, item, digits);
      }
      out.push_back(']');
      break;
  }
}

std::string& JsonObject::field(std::string_view name) {
  if (!std::exchange(is_empty_, false)) out_.push_back(',');
  put_json_text(out_, name);
  out_.push_back(':');
  return out_;
}

JsonObject& JsonObject::text(std::string_view name, std::string_view value) {
  put_json_text(field(name), value);
  return *this;
}

JsonObject& JsonObject::number(std::string_view name, std::uint64_t value) {
  field(name).append(std::to_string(value));
  return *this;
}

}  // namespace reknit
