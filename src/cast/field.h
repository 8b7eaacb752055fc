#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cast/view.h"
#include "core/record.h"

namespace reknit {

// Finds a field in an object: by its literal name, or else as a dotted path such as `tags.0`.
class Field {
 public:
  Field() = default;
  explicit Field(std::string name);

  const std::string& name() const { return name_; }
  // The top-level name that a dotted path starts with; empty if this is no path.
  std::string_view first_step() const { return path_.empty() ? std::string_view() : path_[0]; }

  // Null if the field is absent or null.
  const Node* in(const Node& object) const { return unless_null(find(object)); }
  const Node* in(const View& view) const { return unless_null(find(view)); }
  // Null only if it is absent.
  const Node* find(const View& view) const {
    return view.overlays.empty() ? find(*view.object) : find_overlaid(view);
  }

 private:
  static const Node* unless_null(const Node* node) {
    return node != nullptr && node->kind != NodeKind::null ? node : nullptr;
  }
  const Node* find(const Node& object) const;
  const Node* find_overlaid(const View& view) const;
  const Node* follow_path(const Node* node, std::size_t first_step) const;
  const Node* in_row(const Node& row) const;

  std::string name_;
  std::vector<std::string> path_;
  mutable std::uint32_t column_ = 0;  // Where it was in the last row. Each thread has its own copy.
};

}  // namespace reknit
