#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/values/arena.h"

// Text operations that give what Python's do. All text is valid UTF-8.
namespace reknit::unicode {

// Takes the first character off text that is not empty.
std::int32_t take(std::string_view& text);
void put(std::string& out, std::int32_t character);

bool is_space(std::int32_t character);
bool is_alphanumeric(std::int32_t character);
// The value of a decimal digit of any script.
std::optional<int> digit_value(std::int32_t character);
// Takes at most that many characters off the text.
std::string_view take(std::string_view& text, std::size_t count);
// As `repr` writes it.
void put_quoted(std::string& out, std::string_view text);

// Without white space at either end.
std::string_view strip(std::string_view text);
// Without these characters at either end.
std::string_view strip(std::string_view text, std::string_view characters);

void put_lower(std::string& out, std::string_view text);
void put_capitalized(std::string& out, std::string_view text);
// These results last as long as the arena's values.
std::string_view casefold(std::string_view text, Arena& arena);
std::string_view nfkc(std::string_view text, Arena& arena);

}  // namespace reknit::unicode
