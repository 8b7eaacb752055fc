#include <array>

#include "core/functions/functions.h"
#include "core/functions/pieces.h"
#include "core/functions/unicode.h"
#include "core/values/spelling.h"

namespace reknit {
namespace {

template <const Node* (*Run)(std::string_view, const Call&)>
const Node* on_text(const Call& call) {
  return call.argument().kind == NodeKind::text ? Run(call.argument().text, call) : nullptr;
}

bool is_upper(char byte) {
  return byte >= 'A' && byte <= 'Z';
}

bool is_lower(char byte) {
  return byte >= 'a' && byte <= 'z';
}

const Node* split_keep_part(std::string_view text, const Call& call) {
  static constexpr Node last{.kind = NodeKind::integer, .integer = -1};
  const std::string_view separator = call.text_param("sep", "/");
  const Node& keep = call.param("keep").kind == NodeKind::null ? last : call.param("keep");
  if (separator.empty()) return nullptr;
  std::int64_t count = 0;
  for_each_piece(text, separator, [&](std::string_view) { ++count; });
  std::string& out = call.arena.buffer();
  for (const Node& index : Children::or_itself(keep)) {
    if (index.kind != NodeKind::integer || index.integer >= count || index.integer < -count) {
      return nullptr;
    }
    if (&index > keep.first_child()) out.append(separator);
    std::int64_t ahead = index.integer < 0 ? index.integer + count : index.integer;
    for_each_piece(text, separator, [&](std::string_view piece) {
      if (ahead-- == 0) out.append(piece);
    });
  }
  return call.arena.text(out);
}

const Node* remove_prefix(std::string_view text, const Call& call) {
  take_prefix(text, call.text_param("prefix"));
  return call.arena.text(text);
}

const Node* remove_suffix(std::string_view text, const Call& call) {
  const std::string_view suffix = call.text_param("suffix");
  if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
  return call.arena.text(text);
}

const Node* camel_to_snake(std::string_view text, const Call& call) {
  std::string& out = call.arena.buffer();
  std::size_t start = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    const char before = text[at - 1];
    const bool starts_word = before != '\n' && at + 1 < text.size() && is_lower(text[at + 1]);
    if (!is_upper(text[at]) || !(is_lower(before) || is_digit(before) || starts_word)) continue;
    unicode::put_lower(out, text.substr(start, at - start));
    out.push_back('_');
    start = at;
  }
  unicode::put_lower(out, text.substr(start));
  return call.arena.text(out);
}

const Node* snake_to_camel(std::string_view text, const Call& call) {
  const std::size_t begin = text.find_first_not_of('_');
  if (begin == std::string_view::npos) return &call.argument();
  const std::size_t end = text.find_last_not_of('_') + 1;
  bool capitalizes = call.flag_param("upper_first", false);
  std::string& out = call.arena.buffer().append(begin, '_');
  for_each_piece(text.substr(begin, end - begin), "_", [&](std::string_view word) {
    capitalizes ? unicode::put_capitalized(out, word) : unicode::put_lower(out, word);
    capitalizes = true;
  });
  return call.arena.text(out.append(text.substr(end)));
}

// A name without its points, and with bare commas between its parts.
const Node* standardize(std::string_view text, const Call& call) {
  std::string& out = call.arena.buffer();
  for_each_piece(text, ".", [&](std::string_view piece) { out.append(piece); });
  const std::string_view name = call.arena.keep(out);
  const bool has_comma = name.find(", ") != std::string_view::npos;
  out.clear();
  int place = 0;
  for_each_piece(name, has_comma ? ", " : " ", [&](std::string_view part) {
    if (place > 0) out.push_back(',');
    const bool is_initials = has_comma && place == 1;
    for (const char byte : part) {
      if (byte != ' ' || !is_initials) out.push_back(byte);
    }
    ++place;
  });
  return call.arena.text(out);
}

// A surname and an initial.
const Node* cast_ibes_analyst(std::string_view text, const Call& call) {
  const bool has_gap = text.find_first_of(" \t") != std::string_view::npos;
  const std::string_view marks = has_gap ? " \t\n\v\f\r" : "/";
  std::array<std::string_view, 2> words;
  for (std::string_view& word : words) {
    text.remove_prefix(std::min(text.find_first_not_of(marks), text.size()));
    word = text.substr(0, text.find_first_of(marks));
    text.remove_prefix(word.size());
  }
  if (has_gap && words[0].empty()) return nullptr;
  std::string_view after_initial = words[1];
  if (!after_initial.empty()) unicode::take(after_initial);
  words[1].remove_suffix(after_initial.size());
  call.arena.open(NodeKind::list);
  for (const std::string_view word : words) call.arena.add({.kind = NodeKind::text, .text = word});
  return call.arena.finish();
}

}  // namespace

std::vector<Function> text_functions() {
  return {{"split_keep_part", on_text<split_keep_part>, "sep keep"},
          {"remove_prefix", on_text<remove_prefix>, "prefix!"},
          {"remove_suffix", on_text<remove_suffix>, "suffix!"},
          {"camel_to_snake", on_text<camel_to_snake>},
          {"snake_to_camel", on_text<snake_to_camel>, "upper_first"},
          {"standardize", on_text<standardize>},
          {"cast_ibes_analyst", on_text<cast_ibes_analyst>}};
}

}  // namespace reknit
