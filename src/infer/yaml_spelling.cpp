#include "infer/yaml_spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/functions/unicode.h"
#include "core/text.h"
#include "source/text/json_text.h"

namespace reknit::infer {
namespace {

// Some readers of YAML take the last two for line ends.
bool needs_escape(std::int32_t character) {
  return character < ' ' || (character >= 0x7f && character < 0xa0) || character == 0xfeff ||
         character == 0x2028 || character == 0x2029;
}

}  // namespace

std::string yaml_text(std::string_view text) {
  static const std::set<std::string> other_values = {"null", "true", "false", "yes", "no",
                                                     "on",   "off",  "y",     "n"};
  if (is_plain_name(text) && !other_values.contains(to_lower_ascii(text))) return std::string(text);
  std::string single = "'";
  std::string escaped = "\"";
  bool has_escapes = false;
  while (!text.empty()) {
    const std::int32_t character = unicode::take(text);
    if (needs_escape(character)) {
      has_escapes = true;
      escaped += character == '\t' ? "\\t" : fmt::format("\\u{:04x}", character);
      continue;
    }
    if (character == '\'') single += '\'';
    if (character == '"' || character == '\\') escaped += '\\';
    unicode::put(single, character);
    unicode::put(escaped, character);
  }
  return has_escapes ? escaped + '"' : single + '\'';
}

std::string yaml_list(const std::vector<std::string>& texts) {
  std::string items;
  for (const std::string& text : texts) items += (items.empty() ? "" : ", ") + yaml_text(text);
  return "[" + items + "]";
}

std::string yaml_entry(std::string_view key, std::string_view text) {
  return fmt::format("{}: {}", yaml_text(key), yaml_text(text));
}

std::string yaml_comment(std::string_view text, std::size_t indent) {
  std::string plain;
  for (const bool is_valid = is_utf8(text); !text.empty() && is_valid;) {
    const std::int32_t character = unicode::take(text);
    unicode::put(plain, needs_escape(character) ? '?' : character);
  }
  const std::size_t room = line_width - indent - 2;
  std::string lines;
  for (std::string_view rest = plain; !rest.empty();) {
    std::size_t size = rest.size() <= room ? rest.size() : rest.rfind(' ', room);
    if (size == std::string_view::npos) size = std::min(rest.find(' '), rest.size());
    lines += fmt::format("{:{}}# {}\n", "", indent, rest.substr(0, size));
    rest.remove_prefix(std::min(size + 1, rest.size()));
  }
  return lines;
}

}  // namespace reknit::infer
