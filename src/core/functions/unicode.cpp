#include "core/functions/unicode.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <array>

namespace reknit::unicode {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

template <typename IsStripped>
std::string_view strip_if(std::string_view text, const IsStripped& is_stripped) {
  const char* begin = nullptr;
  const char* end = nullptr;
  while (!text.empty()) {
    const std::string_view before = text;
    const std::int32_t character = take(text);
    if (is_stripped(character, before.substr(0, before.size() - text.size()))) continue;
    if (begin == nullptr) begin = before.data();
    end = text.data();
  }
  return {begin, end};
}

std::string_view mapped(std::string_view text, int flags, Arena& arena) {
  const auto options = static_cast<utf8proc_option_t>(flags);
  std::vector<std::int32_t>& points = arena.numbers;
  auto count = static_cast<utf8proc_ssize_t>(text.size());
  // The library tells how much room it needs, and its UTF-8 ends with one more byte.
  for (utf8proc_ssize_t room = -1; room < count;) {
    room = count;
    points.resize(static_cast<std::size_t>(room) + 1);
    count = utf8proc_decompose(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()),
                               points.data(), room, options);
  }
  if (count <= 0) return text;
  const utf8proc_ssize_t size = utf8proc_reencode(points.data(), count, options);
  return arena.keep({reinterpret_cast<const char*>(points.data()), static_cast<std::size_t>(size)});
}

}  // namespace

std::int32_t take(std::string_view& text) {
  std::int32_t character = 0;
  const utf8proc_ssize_t size =
      utf8proc_iterate(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &character);
  text.remove_prefix(size > 0 ? static_cast<std::size_t>(size) : 1);
  return size > 0 ? character : 0xfffd;
}

void put(std::string& out, std::int32_t character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(character, bytes.data()));
}

bool is_space(std::int32_t character) {
  const utf8proc_property_t& property = *utf8proc_get_property(character);
  return property.category == UTF8PROC_CATEGORY_ZS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_WS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_B ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_S;
}

bool is_alphanumeric(std::int32_t character) {
  const char group = utf8proc_category_string(character)[0];
  return group == 'L' || group == 'N';
}

// Each script has its digits in a run from 0 to 9.
std::optional<int> digit_value(std::int32_t character) {
  int count = 0;
  while (utf8proc_category(character - count) == UTF8PROC_CATEGORY_ND) ++count;
  return count > 0 ? std::optional((count - 1) % 10) : std::nullopt;
}

std::string_view take(std::string_view& text, std::size_t count) {
  const std::string_view whole = text;
  for (; count > 0 && !text.empty(); --count) take(text);
  return whole.substr(0, whole.size() - text.size());
}

void put_quoted(std::string& out, std::string_view text) {
  const auto has = [&](char byte) { return text.find(byte) != std::string_view::npos; };
  const char quote = has('\'') && !has('"') ? '"' : '\'';
  out.push_back(quote);
  while (!text.empty()) {
    const std::int32_t character = take(text);
    const char group = utf8proc_category_string(character)[0];
    if (character == '\t' || character == '\n' || character == '\r') {
      out.append(character == '\t' ? "\\t" : character == '\n' ? "\\n" : "\\r");
    } else if (character != ' ' && (group == 'C' || group == 'Z')) {
      out.append(character <= 0xff     ? fmt::format("\\x{:02x}", character)
                 : character <= 0xffff ? fmt::format("\\u{:04x}", character)
                                       : fmt::format("\\U{:08x}", character));
    } else {
      if (character == quote || character == '\\') out.push_back('\\');
      put(out, character);
    }
  }
  out.push_back(quote);
}

std::string_view strip(std::string_view text) {
  return strip_if(text,
                  [](std::int32_t character, std::string_view) { return is_space(character); });
}

std::string_view strip(std::string_view text, std::string_view characters) {
  return strip_if(text, [&](std::int32_t, std::string_view bytes) {
    return characters.find(bytes) != std::string_view::npos;
  });
}

void put_lower(std::string& out, std::string_view text) {
  while (!text.empty()) put(out, utf8proc_tolower(take(text)));
}

void put_capitalized(std::string& out, std::string_view text) {
  if (!text.empty()) put(out, utf8proc_totitle(take(text)));
  put_lower(out, text);
}

std::string_view casefold(std::string_view text, Arena& arena) {
  return mapped(text, UTF8PROC_CASEFOLD, arena);
}

std::string_view nfkc(std::string_view text, Arena& arena) {
  return mapped(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT, arena);
}

}  // namespace reknit::unicode
