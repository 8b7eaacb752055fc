#include "manifest/yaml_edit.h"

#include <algorithm>

#include "core/text.h"

namespace reknit::manifest {
namespace {

constexpr std::string_view space = " \t\r\n";

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

std::size_t find_any(std::string_view text, std::string_view letters, std::size_t from) {
  return std::min(text.find_first_of(letters, from), text.size());
}

// The next place that is not white space or a comment.
std::size_t skip_space(std::string_view text, std::size_t at) {
  for (; at < text.size(); ++at) {
    if (text[at] == '#' && at > 0 && is_one_of(text[at - 1], space)) {
      at = find_any(text, "\n", at);
    } else if (!is_one_of(text[at], space)) {
      return at;
    }
  }
  return text.size();
}

std::size_t closing_quote(std::string_view text, std::size_t opening) {
  const char quote = text[opening];
  std::size_t at = opening + 1;
  for (; at < text.size(); ++at) {
    const bool is_escape = quote == '"' ? text[at] == '\\' : text.substr(at, 2) == "''";
    if (!is_escape && text[at] == quote) break;
    if (is_escape) ++at;
  }
  return std::min(at, text.size() - 1);
}

TextEdit append_in_brackets(std::string_view text, std::size_t opening,
                            const std::string& addition) {
  std::size_t last = opening;  // The last character before the closing bracket that counts.
  int depth = 1;
  for (std::size_t at = skip_space(text, last + 1); at < text.size();
       at = skip_space(text, last + 1)) {
    if (is_one_of(text[at], "[{")) ++depth;
    if (is_one_of(text[at], "]}") && --depth == 0) break;
    const bool opens_quote = is_one_of(text[at], "\"'") && is_one_of(text[last], "[{,:");
    last = opens_quote ? closing_quote(text, at) : at;
  }
  if (last == opening) return {last + 1, 0, addition};
  // Where items have a line each, so does the new one.
  const std::string_view inside = text.substr(opening + 1);
  const std::string_view lead = inside.substr(0, inside.find_first_not_of(space));
  const std::string gap(lead.find('\n') == std::string_view::npos ? " " : lead);
  return {last + 1, 0, text[last] == ',' ? gap + addition + "," : "," + gap + addition};
}

TextEdit append_to_block(std::string_view text, std::size_t start, bool is_list,
                         const std::string& addition) {
  const std::size_t indent = start - (text.rfind('\n', start) + 1);
  std::size_t end = find_any(text, "\r\n", start);
  for (std::size_t next = end; next < text.size();) {
    const std::size_t line_start = next + 1;
    next = find_any(text, "\r\n", line_start);
    const std::string_view line = text.substr(line_start, next - line_start);
    const std::string_view content = trim(line);
    if (content.empty() || content.starts_with('#')) continue;
    const std::size_t line_indent = line.find_first_not_of(' ');
    if (line_indent < indent || (line_indent == indent && is_list && !content.starts_with('-'))) {
      break;
    }
    end = next;
  }
  const std::string line_break = text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
  return {end, 0, line_break + std::string(indent, ' ') + (is_list ? "- " : "") + addition};
}

}  // namespace

TextEdit append_to(std::string_view text, const YamlNode& collection, const std::string& addition) {
  std::size_t start = std::min(collection.where.offset, text.size());
  // An anchor or a tag comes before what it marks.
  while (start < text.size() && is_one_of(text[start], "&!")) {
    start = skip_space(text, find_any(text, space, start));
  }
  if (start == text.size()) return {};
  return collection.is_flow ? append_in_brackets(text, start, addition)
                            : append_to_block(text, start, collection.is_list(), addition);
}

TextEdit fill_in(std::string_view text, const YamlNode::Entry& entry, const std::string& value) {
  const YamlNode& null = *entry.value;
  if (!null.text.empty()) return {null.where.offset, null.text.size(), value};
  return {std::min(find_any(text, ":", entry.key->where.offset) + 1, text.size()), 0, " " + value};
}

}  // namespace reknit::manifest
