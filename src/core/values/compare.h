#pragma once

#include <algorithm>
#include <cstdint>

#include "core/expression.h"
#include "core/record.h"

// Compares values as records give them.
namespace reknit {

// 1, 1.0 and true are equal. The order of an object's fields does not count.
bool are_equal(const Node& left, const Node& right);
// Equal for equal values. A field that is null counts as absent.
std::uint64_t content_hash(const Node& node, std::uint64_t seed);
// False for null, zero, and text, a list or an object that is empty.
bool is_truthy(const Node& node);

// For a filter with no parts. A value that is missing is a null node.
bool passes_leaf(const Filter& leaf, const Node& value);

// `value_of(field)` gives a node.
template <typename ValueOf>
bool passes(const Filter& filter, const ValueOf& value_of) {
  const auto holds = [&](const Filter& part) { return passes(part, value_of); };
  switch (filter.op) {
    case Filter::Operator::all:
      return std::all_of(filter.parts.begin(), filter.parts.end(), holds);
    case Filter::Operator::any:
      return std::any_of(filter.parts.begin(), filter.parts.end(), holds);
    case Filter::Operator::negation:
      return !holds(filter.parts[0]);
    case Filter::Operator::implication:
      return !holds(filter.parts[0]) || holds(filter.parts[1]);
    default:
      return passes_leaf(filter, value_of(filter.field));
  }
}

}  // namespace reknit
