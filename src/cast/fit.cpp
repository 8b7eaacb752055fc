#include "cast/fit.h"

#include "core/value.h"

namespace reknit {
namespace {

// Times with and without a clock or a zone are different types in a target that has them.
bool is_same_type(const Value& left, const Value& right) {
  const auto form = [](const Value& time) {
    return time.text.ends_with('Z') ? 2 : time.text.size() > 10 ? 1 : 0;
  };
  return left.kind == right.kind && (left.kind != ValueKind::time || form(left) == form(right));
}

std::string_view why_unfit(const Value& value, const TargetLimits& limits) {
  if (value.kind == ValueKind::text && !limits.holds_nul_in_text &&
      value.text.find('\0') != std::string::npos) {
    return "the target cannot hold text with a NUL character";
  }
  for (const Value& item : value.items) {
    if (item.kind == ValueKind::null && !limits.holds_null_in_lists) {
      return "the target cannot hold a list with null in it";
    }
    if (item.kind == ValueKind::list && !limits.holds_nested_lists) {
      return "the target cannot hold a list of lists; declare it STRING to keep it as JSON";
    }
    if (!limits.holds_mixed_lists && !is_same_type(item, value.items.front())) {
      return "the target cannot hold a list of mixed types; declare its item_type";
    }
    if (const std::string_view reason = why_unfit(item, limits); !reason.empty()) return reason;
  }
  return {};
}

}  // namespace

std::string_view why_unfit(std::string_view packed, const TargetLimits& limits) {
  // A packed NUL starts with byte 1, so most text needs no unpacking.
  const bool needs_a_look =
      kind_of(packed) == ValueKind::list ||
      (!limits.holds_nul_in_text && packed.find('\1') != std::string_view::npos);
  if (!needs_a_look) return {};
  Value value;
  ByteReader in(packed);
  read_value(in, value);
  return why_unfit(value, limits);
}

}  // namespace reknit
