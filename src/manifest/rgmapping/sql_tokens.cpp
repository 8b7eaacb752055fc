#include "manifest/rgmapping/sql_tokens.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/text.h"
#include "manifest/rgmapping/table_graph.h"
#include "manifest/yaml_text.h"

namespace reknit::manifest::rgmapping {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::string_view no_break_space = "\xC2\xA0";  // Text from a web page has them.

bool is_in_word(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte == '_' || byte == '$' || byte >= 0x80;
}

// The size of the white space and whole comments with which the text starts.
std::size_t blank_bytes(std::string_view text) {
  std::size_t at = 0;
  while ((at = text.find_first_not_of(" \t\r\n\f\v", at)) != nowhere) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with(no_break_space)) {
      at += no_break_space.size();
    } else if (rest.starts_with("--") || rest.starts_with('#')) {
      at = text.find_first_of("\r\n", at);
    } else if (const std::size_t end = rest.starts_with("/*") ? rest.find("*/", 2) : nowhere;
               end != nowhere) {
      at += end + 2;
    } else {
      return at;
    }
  }
  return text.size();
}

}  // namespace

bool is_sql(std::string_view text, std::string_view path) {
  static const RE2 statement(R"((?i)(create|drop|use|set|begin)(\s+[^\s:]|\s*;))");
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text.remove_prefix(blank_bytes(text));
  re2::StringPiece start(text.data(), text.size());
  return to_lower_ascii(path).ends_with(".sql") || RE2::Consume(&start, statement);
}

bool Token::is(std::string_view word) const {
  return (kind == Kind::word || kind == Kind::symbol) &&
         to_lower_ascii(text) == to_lower_ascii(word);
}

SqlTokens::SqlTokens(std::string_view text, Problems& problems) : text_(text), problems_(problems) {
  if (text.starts_with(byte_order_mark)) at_.offset = byte_order_mark.size();
  read();
}

Token SqlTokens::take() {
  Token taken = std::exchange(next_, {});
  read();
  return taken;
}

void SqlTokens::advance(std::size_t bytes) {
  for (; bytes > 0; --bytes) {
    const char byte = text_[at_.offset++];
    const bool ends_line = byte == '\n' || (byte == '\r' && !rest().starts_with('\n'));
    at_.line += ends_line ? 1 : 0;
    at_.column = ends_line ? 1 : at_.column + 1;
  }
}

void SqlTokens::skip_blanks() {
  advance(blank_bytes(rest()));
  if (rest().starts_with("/*")) problems_.fail(at_, "this comment never ends", "close it with */");
}

void SqlTokens::read() {
  skip_blanks();
  next_.where = at_;
  const std::string_view text = rest();
  if (text.empty() || read_dollar_quoted()) return;
  if (const std::size_t quote = std::string_view("'\"`[").find(text[0]); quote != nowhere) {
    next_.kind = quote == 0 ? Token::Kind::string : Token::Kind::quoted_name;
    return read_quoted(text[0] == '[' ? ']' : text[0]);
  }
  std::size_t size = 0;
  while (size < text.size() && is_in_word(text[size]) &&
         !text.substr(size).starts_with(no_break_space)) {
    ++size;
  }
  next_.kind = size > 0 ? Token::Kind::word : Token::Kind::symbol;
  next_.text = text.substr(0, std::max<std::size_t>(size, 1));
  advance(next_.text.size());
}

// Inside, the closing quote is written twice.
void SqlTokens::read_quoted(char closer) {
  while (true) {
    advance(1);
    const std::size_t size = rest().find(closer);
    if (size == nowhere) {
      problems_.fail(next_.where, "this quote is never closed",
                     std::string("close it with ") + closer);
    }
    next_.text += rest().substr(0, size);
    advance(size + 1);
    if (!rest().starts_with(closer)) return;
    next_.text += closer;
  }
}

// The body of a PostgreSQL function, in a script around the statement.
bool SqlTokens::read_dollar_quoted() {
  const std::string_view text = rest();
  if (!text.starts_with('$')) return false;
  const auto* const closer = std::find_if(
      text.begin() + 1, text.end(), [](char byte) { return byte == '$' || !is_in_word(byte); });
  if (closer == text.end() || *closer != '$') return false;
  const std::string_view tag(text.begin(), closer + 1);
  const std::size_t end = text.find(tag, tag.size());
  if (end == nowhere)
    problems_.fail(at_, "this quote is never closed", "close it with " + std::string(tag));
  next_.kind = Token::Kind::string;
  advance(end + tag.size());
  return true;
}

}  // namespace reknit::manifest::rgmapping
