#include "cast/field.h"

#include <charconv>

namespace reknit {
namespace {

const Node* item_at(const Node& list, std::string_view place) {
  std::size_t index = 0;
  if (place.empty() || std::from_chars(place.begin(), place.end(), index).ptr != place.end())
    return nullptr;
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

const Node* Field::follow_path(const Node* node, std::size_t first_step) const {
  for (std::size_t step = first_step; step < path_.size() && node != nullptr; ++step) {
    node = node->kind == NodeKind::list ? item_at(*node, path_[step])
                                        : child_named(*node, path_[step]);
  }
  return node;
}

const Node* Field::find(const Node& object) const {
  const Node* node = object.kind == NodeKind::row ? in_row(object) : child_named(object, name_);
  return node != nullptr || path_.empty() ? node : follow_path(&object, 0);
}

const Node* Field::find_overlaid(const View& view) const {
  if (const Overlay* overlay = view.overlay_of(name_)) return overlay->value;
  const Overlay* start = path_.empty() ? nullptr : view.overlay_of(path_[0]);
  return start != nullptr ? follow_path(start->value, 1) : find(*view.object);
}

}  // namespace reknit
