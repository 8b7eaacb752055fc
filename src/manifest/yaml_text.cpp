#include "manifest/yaml_text.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace reknit::manifest {
namespace {

// YAML's one escape is shorter than JSON's two, so spaces after the string make up the length.
std::string join_surrogates(std::string_view json) {
  static const RE2 pair(R"(\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2}))");
  std::string joined;
  std::size_t owed_spaces = 0;
  for (re2::StringPiece rest(json.data(), json.size()); !rest.empty();) {
    const char letter = rest[0];
    unsigned high = 0;
    unsigned low = 0;
    if (letter == '\\' && RE2::Consume(&rest, pair, RE2::Hex(&high), RE2::Hex(&low))) {
      joined += fmt::format("\\U{:08X}", 0x10000 + ((high & 0x3FFU) << 10) + (low & 0x3FFU));
      owed_spaces += 2;
      continue;
    }
    const std::size_t taken = std::min<std::size_t>(letter == '\\' ? 2 : 1, rest.size());
    joined.append(rest.data(), taken);
    rest.remove_prefix(taken);
    if (letter == '"') joined.append(std::exchange(owed_spaces, 0), ' ');
  }
  return joined;
}

}  // namespace

std::string spell_for_parser(std::string_view text) {
  const std::size_t start = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  const bool is_json = trim(text.substr(start)).starts_with('{');
  std::string spelled = is_json ? join_surrogates(text) : std::string(text);
  if (spelled.find('\n') == std::string::npos) {
    std::replace(spelled.begin(), spelled.end(), '\r', '\n');
  }
  return spelled;
}

bool is_clean_text(std::string_view text) {
  static const RE2 clean("[^\\x00]*");  // RE2 matches only well-formed UTF-8.
  return RE2::FullMatch(re2::StringPiece(text.data(), text.size()), clean);
}

std::string syntax_hint(std::string_view text, std::size_t offset) {
  const std::string_view read = text.substr(0, text.find('\n', offset));
  const std::string_view line = read.substr(read.rfind('\n') + 1);
  if (trim(text).starts_with("```")) return "remove the ``` lines around the manifest";
  if (read.find(":\xC2\xA0") != std::string_view::npos || trim(line).starts_with("\xC2\xA0")) {
    return "replace the no-break spaces, here or above, with ordinary ones";
  }
  if (trim(line).starts_with("//")) return "a comment starts with '#'";
  if (line.find('\t') < line.find_first_not_of(" \t")) return "indent with spaces, not tabs";
  if (line.find('\\') != std::string_view::npos) {
    return "put text that has a backslash in single quotes";
  }
  return "check the indentation, brackets and quotes here and just above";
}

}  // namespace reknit::manifest
