#pragma once

#include <algorithm>
#include <string_view>

namespace reknit {

// Calls visit(piece) for each piece between separators, empty ones too. The separator is not empty.
template <typename Visit>
void for_each_piece(std::string_view text, std::string_view separator, const Visit& visit) {
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    visit(text.substr(start, end - start));
    start = end + separator.size();
  }
}

}  // namespace reknit
