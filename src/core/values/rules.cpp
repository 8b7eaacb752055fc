#include "core/values/rules.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/json.h"

namespace reknit {
namespace {

int compare(std::string_view value, std::string_view bound) {
  if (kind_of(value) != ValueKind::time) return value.compare(bound);
  // A date stands for its whole day, and a time with no zone counts as UTC.
  constexpr std::size_t date_size = sizeof "2026-01-08";  // With the tag before it.
  for (std::string_view* time : {&value, &bound}) {
    time->remove_suffix(1);
    if (time->ends_with('Z')) time->remove_suffix(1);
  }
  const bool has_date = std::min(value.size(), bound.size()) == date_size;
  return has_date ? value.compare(0, date_size, bound, 0, date_size) : value.compare(bound);
}

}  // namespace

std::string ValueRules::set_pattern(std::string text) {
  pattern = std::move(text);
  compiled_pattern = std::make_shared<const RE2>(pattern, RE2::Quiet);
  return compiled_pattern->error();
}

Flaw ValueRules::check(std::string_view packed, Value& scratch) const {
  const ValueKind kind = kind_of(packed);
  if (kind == ValueKind::null) return {};
  if (kind == ValueKind::list) {
    for (ByteReader items(packed.substr(1, packed.size() - 2)); !items.done();) {
      if (const Flaw flaw = check(take_value(items), scratch); !flaw.empty()) return flaw;
    }
    return {};
  }
  if (!least.empty() && compare(packed, least) < 0) return "below the property's `min`";
  if (!most.empty() && compare(packed, most) > 0) return "above the property's `max`";
  if (!choices.empty() && !choices.contains(packed)) return "not in the property's `enum`";
  if (!compiled_pattern) return {};
  ByteReader in(packed);
  read_value(in, scratch);
  if (kind != ValueKind::text && kind != ValueKind::time) {
    scratch.text.clear();
    put_json_value(scratch.text, scratch);
  }
  return RE2::FullMatch(scratch.text, *compiled_pattern)
             ? Flaw()
             : "does not match the property's `pattern`";
}

}  // namespace reknit
