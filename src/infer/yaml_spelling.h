#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Writes users' names into YAML so that they stay text.
namespace reknit::infer {

inline constexpr std::size_t line_width = 100;

std::string yaml_text(std::string_view text);
std::string yaml_list(const std::vector<std::string>& texts);
// As in "key: text".
std::string yaml_entry(std::string_view key, std::string_view text);
// Whole lines, wrapped.
std::string yaml_comment(std::string_view text, std::size_t indent);

}  // namespace reknit::infer
