#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Where the YAML parser needs help with text as people and programs write it.
namespace reknit::manifest {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// The same text at the same offsets, without two valid forms that the parser fails on: a lone
// carriage return, and JSON's pair of escapes for a character beyond U+FFFF.
std::string spell_for_parser(std::string_view text);

// Whether it is UTF-8 with no NUL.
bool is_clean_text(std::string_view text);

// The likeliest cure for a syntax error at this offset.
std::string syntax_hint(std::string_view text, std::size_t offset);

}  // namespace reknit::manifest
