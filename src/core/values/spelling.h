#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Reads values from text, in the spellings that allow only one reading.
namespace reknit {

// What is wrong and what to try, in static text. Empty if nothing is.
using Flaw = std::string_view;

// Without white space or no-break spaces at either end. The readers below expect that.
std::string_view without_padding(std::string_view text);

// `decimal` is that of the text's record.
[[nodiscard]] Flaw read_integer(std::string_view text, char decimal, std::int64_t& value);
[[nodiscard]] Flaw read_real(std::string_view text, char decimal, double& value);
[[nodiscard]] Flaw read_boolean(std::string_view text, bool& value);

// In lower case, with hyphens.
using UuidText = std::array<char, 36>;
[[nodiscard]] Flaw read_uuid(std::string_view text, UuidText& uuid);

constexpr bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

constexpr char to_lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

// Whether the text is the lower-case word, in any case.
bool is_word(std::string_view text, std::string_view word);
// Takes the prefix off the text, if it is there.
bool take_prefix(std::string_view& text, std::string_view prefix);
// Takes one space off the text, be it plain, no-break or thin.
bool take_space(std::string_view& text);
std::string_view take_digits(std::string_view& text);

}  // namespace reknit
