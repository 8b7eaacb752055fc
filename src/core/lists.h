#pragma once

#include <algorithm>
#include <iterator>

namespace reknit {

template <typename Items, typename Item>
bool is_among(const Item& item, const Items& items) {
  return std::find(std::begin(items), std::end(items), item) != std::end(items);
}

}  // namespace reknit
