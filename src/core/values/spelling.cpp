#include "core/values/spelling.h"

#include <algorithm>

namespace reknit {
namespace {

constexpr std::array<std::string_view, 7> spaces = {" ",      "\t",     "\r",    "\n",
                                                    "\u00a0", "\u202f", "\u2009"};

bool is_visible_ascii(char byte) {
  return byte > ' ' && byte <= '~';
}

bool take_last_space(std::string_view& text) {
  if (text.empty() || is_visible_ascii(text.back())) return false;
  for (const std::string_view space : spaces) {
    if (!text.ends_with(space)) continue;
    text.remove_suffix(space.size());
    return true;
  }
  return false;
}

}  // namespace

bool is_word(std::string_view text, std::string_view word) {
  return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                    [](char given, char wanted) { return to_lower(given) == wanted; });
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_space(std::string_view& text) {
  if (text.empty() || is_visible_ascii(text.front())) return false;
  return std::any_of(spaces.begin(), spaces.end(),
                     [&](std::string_view space) { return take_prefix(text, space); });
}

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

std::string_view without_padding(std::string_view text) {
  while (take_space(text) || take_last_space(text)) {
  }
  return text;
}

Flaw read_boolean(std::string_view text, bool& value) {
  struct Pair {
    std::string_view yes;
    std::string_view no;
  };
  // The last rows are what spreadsheets write in other languages.
  static constexpr std::array<Pair, 12> pairs = {{{"true", "false"},
                                                  {"1", "0"},
                                                  {"t", "f"},
                                                  {"yes", "no"},
                                                  {"y", "n"},
                                                  {"on", "off"},
                                                  {"1.0", "0.0"},
                                                  {"wahr", "falsch"},
                                                  {"vrai", "faux"},
                                                  {"verdadero", "falso"},
                                                  {"verdadeiro", "falso"},
                                                  {"vero", "falso"}}};
  for (const Pair& pair : pairs) {
    value = is_word(text, pair.yes);
    if (value || is_word(text, pair.no)) return {};
  }
  return "not a boolean; write true or false, yes or no, or 1 or 0";
}

Flaw read_uuid(std::string_view text, UuidText& uuid) {
  constexpr Flaw not_a_uuid = "not a UUID, which has 32 hex digits in groups of 8-4-4-4-12";
  constexpr std::string_view urn = "urn:uuid:";
  if (is_word(text.substr(0, urn.size()), urn)) text.remove_prefix(urn.size());
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  const bool has_hyphens = text.size() == uuid.size();
  if (!has_hyphens && text.size() != 32) return not_a_uuid;

  std::size_t from = 0;
  for (std::size_t at = 0; at < uuid.size(); ++at) {
    if (at == 8 || at == 13 || at == 18 || at == 23) {
      if (has_hyphens && text[from++] != '-') return not_a_uuid;
      uuid[at] = '-';
    } else {
      uuid[at] = to_lower(text[from++]);
      if (!is_digit(uuid[at]) && (uuid[at] < 'a' || uuid[at] > 'f')) return not_a_uuid;
    }
  }
  return {};
}

}  // namespace reknit
