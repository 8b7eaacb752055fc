#include "core/values/compare.h"

#include <bit>
#include <compare>

#include "core/hash.h"
#include "core/values/arena.h"

namespace reknit {
namespace {

bool is_number(const Node& node) {
  return node.kind == NodeKind::boolean || node.kind == NodeKind::integer ||
         node.kind == NodeKind::real;
}

long double number_of(const Node& node) {
  return node.kind == NodeKind::real ? node.real : static_cast<long double>(node.integer);
}

std::partial_ordering order_of(const Node& left, const Node& right) {
  if (is_number(left) && is_number(right)) return number_of(left) <=> number_of(right);
  if (left.kind == NodeKind::text && right.kind == NodeKind::text) return left.text <=> right.text;
  return std::partial_ordering::unordered;
}

bool equals_any(const Node& value, const Node& choices) {
  for (const Node& choice : Children::or_itself(choices)) {
    if (are_equal(value, choice)) return true;
  }
  return false;
}

std::uint64_t mix(std::uint64_t number, std::uint64_t seed) {
  return hash_of({reinterpret_cast<const char*>(&number), sizeof number}, seed);
}

}  // namespace

bool are_equal(const Node& left, const Node& right) {
  if (is_number(left)) return std::is_eq(order_of(left, right));
  if (left.size != right.size) return false;
  if (left.has_fields() && right.has_fields()) {
    const Node* twin = right.first_child();
    for (const Node& field : Children(left)) {
      const bool is_in_step = twin != right.next() && twin->name == field.name;
      const Node* other = is_in_step ? twin : child_named(right, field.name);
      if (other == nullptr || !are_equal(field, *other)) return false;
      twin = other->next();
    }
    return true;
  }
  if (left.kind != right.kind) return false;
  const Node* twin = right.first_child();
  for (const Node& item : Children(left)) {
    if (!are_equal(item, *twin)) return false;
    twin = twin->next();
  }
  return left.kind == NodeKind::list || left.kind == NodeKind::null || left.text == right.text;
}

std::uint64_t content_hash(const Node& node, std::uint64_t seed) {
  if (is_number(node)) {
    const bool is_whole = node.kind != NodeKind::real ||
                          (node.real > -0x1p63 && node.real < 0x1p63 &&
                           node.real == static_cast<double>(static_cast<std::int64_t>(node.real)));
    if (!is_whole) return mix(std::bit_cast<std::uint64_t>(node.real), seed + 1);
    return mix(static_cast<std::uint64_t>(static_cast<std::int64_t>(number_of(node))), seed + 2);
  }
  if (node.has_fields()) {
    std::uint64_t sum = 0;
    for (const Node& field : Children(node)) {
      if (field.kind != NodeKind::null) sum += content_hash(field, hash_of(field.name, seed));
    }
    return mix(sum, seed + 3);
  }
  if (node.kind == NodeKind::null) return mix(0, seed + 4);
  if (node.kind != NodeKind::list) return hash_of(node.text, seed + 5);
  std::uint64_t hash = mix(0, seed + 6);
  for (const Node& item : Children(node)) hash = content_hash(item, hash);
  return hash;
}

bool is_truthy(const Node& node) {
  if (is_number(node)) return number_of(node) != 0;
  if (node.kind == NodeKind::text || node.kind == NodeKind::huge_number) return !node.text.empty();
  return node.size > 1;
}

bool passes_leaf(const Filter& leaf, const Node& value) {
  using enum Filter::Operator;
  if (value.kind == NodeKind::null) return leaf.op == is_null;
  const Node& wanted = leaf.value.node();
  const std::partial_ordering order = order_of(value, wanted);
  switch (leaf.op) {
    case equal:
      return are_equal(value, wanted);
    case unequal:
      return (is_number(value) ? is_number(wanted) : value.kind == wanted.kind) &&
             !are_equal(value, wanted);
    case greater:
      return std::is_gt(order);
    case at_least:
      return std::is_gteq(order);
    case less:
      return std::is_lt(order);
    case at_most:
      return std::is_lteq(order);
    case in:
      return equals_any(value, wanted);
    case any_in:
      if (value.kind != NodeKind::list) return false;
      for (const Node& item : Children(value)) {
        if (equals_any(item, wanted)) return true;
      }
      return false;
    default:
      return leaf.op == is_not_null;
  }
}

}  // namespace reknit
