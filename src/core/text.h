#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reknit {

std::string to_lower_ascii(std::string_view text);
// Without ASCII white space at either end.
std::string_view trim(std::string_view text);

bool is_plain_in_url(char letter);
// With %XX for each byte that is not plain.
std::string percent_encoded(std::string_view text);
// Nothing if a % lacks its two hex digits.
std::optional<std::string> percent_decoded(std::string_view text);
// Takes the mark and all that follows it off the text, and returns what followed.
std::string_view cut_from(std::string_view& text, char mark);
// ASCII letters, digits and underscores, with no digit first.
bool is_plain_name(std::string_view text);
// False unless all of the text is the number.
template <typename Number>
bool read_number(std::string_view text, Number& number) {
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && stop == text.end();
}

// As in "1 record" and "2 records".
std::string counted(std::uint64_t count, std::string_view noun);
// As in "1,234".
std::string grouped(std::uint64_t number);
// As in "2.5 s", "3 min 20 s" and "26 h 5 min".
std::string length_of_time(double seconds);
// As in "12.5 MB".
std::string size_of_bytes(std::uint64_t bytes);

// "did you mean 'Customer'?" if a candidate is close to the word; otherwise empty.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);
// The candidate that the fewest edits turn the word into; empty if there are none.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace reknit
