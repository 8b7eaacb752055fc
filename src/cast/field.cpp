#include "cast/field.h"

#include <charconv>

namespace reknit {
namespace {

// Of a name that repeats, the last counts, as in most JSON readers.
const Node* child_named(const Node& object, std::string_view name) {
  const Node* found = nullptr;
  for (const Node* child = object.first_child(); child != object.next(); child = child->next()) {
    if (child->name == name) found = child;
  }
  return found;
}

const Node* item_at(const Node& list, std::string_view place) {
  std::size_t index = 0;
  const char* end = place.data() + place.size();
  if (place.empty() || std::from_chars(place.data(), end, index).ptr != end) return nullptr;
  for (const Node* item = list.first_child(); item != list.next(); item = item->next()) {
    if (index-- == 0) return item;
  }
  return nullptr;
}

}  // namespace

Field::Field(std::string name) : name_(std::move(name)) {
  if (name_.find('.') == std::string::npos) return;
  path_.emplace_back();
  for (const char letter : name_) {
    if (letter == '.') {
      path_.emplace_back();
    } else {
      path_.back().push_back(letter);
    }
  }
}

const Node* Field::in_row(const Node& row) const {
  if (column_ + 1 < row.size && row.first_child()[column_].name == name_) {
    return row.first_child() + column_;
  }
  const Node* cell = child_named(row, name_);
  if (cell != nullptr) column_ = static_cast<std::uint32_t>(cell - row.first_child());
  return cell;
}

const Node* Field::in(const Node& object) const {
  const Node* node = object.kind == NodeKind::row ? in_row(object) : child_named(object, name_);
  if (node == nullptr && !path_.empty()) {
    node = &object;
    for (auto step = path_.begin(); step != path_.end() && node != nullptr; ++step) {
      node = node->kind == NodeKind::list ? item_at(*node, *step) : child_named(*node, *step);
    }
  }
  return node != nullptr && node->kind != NodeKind::null ? node : nullptr;
}

}  // namespace reknit
