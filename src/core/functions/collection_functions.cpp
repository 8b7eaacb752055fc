#include <bit>

#include "core/functions/functions.h"
#include "core/functions/pieces.h"
#include "core/functions/unicode.h"
#include "core/values/compare.h"

namespace reknit {
namespace {

const Node* coalesce_fields(const Call& call) {
  if (!call.argument().has_fields()) return nullptr;
  for (const Node& name : Children::or_itself(call.param("fields"))) {
    const Node* value = child_named(call.argument(), name.text);
    if (value == nullptr || value->kind == NodeKind::null) continue;
    if (value->kind != NodeKind::text || !unicode::strip(value->text).empty()) return value;
  }
  return &Literal::null_node;
}

// Adds a list with the value of one name in each item of `['n:1,k:a', 'n:2']` or `[n:1,k:a]`.
void add_column(std::string_view items, std::string_view name, std::string_view as, Arena& arena) {
  const std::size_t column = arena.open(NodeKind::list, as);
  const bool is_quoted = items.find('\'') != std::string_view::npos;
  if (!is_quoted) items = items.substr(0, items.find(']'));
  bool is_inside = !is_quoted;
  for_each_piece(items, "'", [&](std::string_view item) {
    Node value;
    for_each_piece(item, ",", [&](std::string_view pair) {
      const std::size_t colon = pair.find(':');
      if (colon == std::string_view::npos || unicode::strip(pair.substr(0, colon)) != name) return;
      value = {.kind = NodeKind::text, .text = pair.substr(colon + 1)};
    });
    if (is_inside) arena.add(value);
    is_inside = !is_inside;
  });
  arena.close(column);
}

const Node* parse_multi_item(const Call& call) {
  const std::string_view text = call.argument().text;
  if (call.argument().kind != NodeKind::text || !text.starts_with('[') || !text.ends_with(']') ||
      text.find(':') == std::string_view::npos) {
    return nullptr;
  }
  const std::string_view items = text.substr(1, text.size() - 2);
  call.arena.open(NodeKind::object);
  for (const Node& pair : Children(call.param("mapper"))) {
    add_column(items, pair.name, pair.text, call.arena);
  }
  for (const Node& name : Children(call.param("direct"))) {
    add_column(items, name.text, name.text, call.arena);
  }
  return call.arena.finish();
}

const Node* pick_unique_dict(const Call& call) {
  const Node& list = call.argument();
  if (list.kind != NodeKind::list) return nullptr;
  // A hash table of the kept items, by their distance from the list.
  std::vector<std::int32_t>& kept = call.arena.numbers;
  kept.assign(std::bit_ceil(2 * std::size_t{list.size}), 0);
  call.arena.open(NodeKind::list);
  for (const Node& item : Children(list)) {
    std::size_t slot = content_hash(item, 0) % kept.size();
    while (kept[slot] != 0 && !are_equal((&list)[kept[slot]], item))
      slot = (slot + 1) % kept.size();
    if (kept[slot] != 0) continue;
    kept[slot] = static_cast<std::int32_t>(&item - &list);
    call.arena.add(item);
  }
  return call.arena.finish();
}

const Node* clear_first_level_nones(const Call& call) {
  const Node& list = call.argument();
  const Node& spared = call.param("keys_keep_nones");
  if (spared.kind == NodeKind::null) return &list;
  if (list.kind != NodeKind::list) return nullptr;
  for (const Node& item : Children(list)) {
    if (!item.has_fields()) return nullptr;
  }
  call.arena.open(NodeKind::list);
  for (const Node& item : Children(list)) {
    const std::size_t object = call.arena.open(NodeKind::object);
    for (const Node& field : Children(item)) {
      bool stays = is_truthy(field);
      for (const Node& name : Children::or_itself(spared)) stays = stays || name.text == field.name;
      if (stays) call.arena.add(field, field.name);
    }
    call.arena.close(object);
  }
  return call.arena.finish();
}

}  // namespace

std::vector<Function> collection_functions() {
  return {{"coalesce_fields", coalesce_fields, "fields!"},
          {"parse_multi_item", parse_multi_item, "mapper! direct!"},
          {"pick_unique_dict", pick_unique_dict},
          {"clear_first_level_nones", clear_first_level_nones, "keys_keep_nones"}};
}

}  // namespace reknit
