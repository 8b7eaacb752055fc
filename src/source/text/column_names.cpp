#include "source/text/column_names.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/text.h"

namespace reknit {
namespace {

bool is_ascii(const std::string& text) {
  return std::all_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) == 0; });
}

}  // namespace

ColumnMatcher::ColumnMatcher(std::vector<std::string> names) : names_(std::move(names)) {
  // RE2 knows the cases of all alphabets.
  RE2::Options any_case(RE2::Quiet);
  any_case.set_literal(true);
  any_case.set_case_sensitive(false);
  for (std::size_t name = 0; name < names_.size(); ++name) {
    const std::string trimmed(trim(names_[name]));
    by_name_.emplace(names_[name], name);
    if (is_ascii(trimmed)) {
      by_lower_name_.emplace(to_lower_ascii(trimmed), name);
    } else {
      by_pattern_.emplace_back(std::make_unique<RE2>(trimmed, any_case), name);
    }
  }
}

ColumnMatcher::~ColumnMatcher() = default;

std::vector<std::vector<std::size_t>> ColumnMatcher::match(
    const std::vector<std::string>& columns) const {
  std::vector<std::vector<std::size_t>> exact(names_.size());
  std::vector<std::vector<std::size_t>> in_another_case(names_.size());
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::string& given = columns[column];
    if (const auto found = by_name_.find(given); found != by_name_.end()) {
      exact[found->second].push_back(column);
      continue;
    }
    for (auto [at, end] = by_lower_name_.equal_range(to_lower_ascii(given)); at != end; ++at) {
      in_another_case[at->second].push_back(column);
    }
    for (const auto& [pattern, name] : by_pattern_) {
      if (RE2::FullMatch(given, *pattern)) in_another_case[name].push_back(column);
    }
  }
  for (std::size_t name = 0; name < names_.size(); ++name) {
    if (exact[name].empty()) exact[name] = std::move(in_another_case[name]);
  }
  return exact;
}

}  // namespace reknit
