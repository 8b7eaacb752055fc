#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace re2 {
class RE2;
}

namespace reknit {

// Finds the names that a mapping reads among a file's columns.
class ColumnMatcher {
 public:
  explicit ColumnMatcher(std::vector<std::string> names);
  ~ColumnMatcher();

  const std::vector<std::string>& names() const { return names_; }

  // For each name, the columns that have it exactly. If none has, those that have it in another
  // case, unless they have another of the names exactly.
  std::vector<std::vector<std::size_t>> match(const std::vector<std::string>& columns) const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::unordered_multimap<std::string, std::size_t> by_lower_name_;  // The names in ASCII.
  std::vector<std::pair<std::unique_ptr<re2::RE2>, std::size_t>> by_pattern_;  // All others.
};

}  // namespace reknit
