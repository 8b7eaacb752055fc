#include "core/expression.h"
#include "core/functions/functions.h"
#include "core/functions/unicode.h"
#include "core/values/spelling.h"

// Functions that make keys. Each gives null in place of an empty one.
namespace reknit {
namespace {

constexpr const Node* no_key = &Literal::null_node;

std::string_view stripped(const Node& value, const Call& call) {
  if (value.kind == NodeKind::null) return {};
  const std::string_view text = python_text(value, call.arena);
  return call.param("strip_chars").kind == NodeKind::null
             ? unicode::strip(text)
             : unicode::strip(text, call.text_param("strip_chars"));
}

const Node* folded(std::string_view key, const Call& call) {
  if (key.empty()) return no_key;
  return call.arena.text(call.flag_param("casefold", true) ? unicode::casefold(key, call.arena)
                                                           : key);
}

const Node* normalized_key(const Call& call) {
  std::string_view key = stripped(*call.arguments.back(), call);
  take_prefix(key, call.text_param("strip_prefix"));
  return folded(key, call);
}

const Node* gated_normalized_key(const Call& call) {
  const Node& gate = call.argument(0);
  const bool is_open = gate.kind != NodeKind::null &&
                       python_text(gate, call.arena).starts_with(call.text_param("prefix"));
  return is_open ? normalized_key(call) : no_key;
}

const Node* affix_gated_key(const Call& call) {
  std::string_view key = stripped(call.argument(), call);
  const std::string_view suffix = call.text_param("suffix");
  if (!take_prefix(key, call.text_param("prefix")) || !key.ends_with(suffix)) return no_key;
  return folded(key.substr(0, key.size() - suffix.size()), call);
}

const Node* tagged_key(const Call& call) {
  const std::string_view key = stripped(call.argument(), call);
  const std::string_view tag = call.text_param("tag");
  const std::string_view separator = tag.empty() ? "" : call.text_param("sep", ":");
  if (key.empty()) return no_key;
  return call.arena.text(call.arena.buffer().append(tag).append(separator).append(key));
}

const Node* normalize_label(const Call& call) {
  std::string_view text =
      unicode::casefold(unicode::nfkc(stripped(call.argument(), call), call.arena), call.arena);
  std::string& out = call.arena.buffer();
  for (bool is_after_gap = false; !text.empty();) {
    const std::int32_t character = unicode::take(text);
    const bool is_gap = !unicode::is_alphanumeric(character);
    if (!is_gap && is_after_gap && !out.empty()) out.push_back(' ');
    if (!is_gap) unicode::put(out, character);
    is_after_gap = is_gap;
  }
  return out.empty() ? no_key : call.arena.text(out);
}

}  // namespace

std::vector<Function> key_functions() {
  return {{"normalized_key", normalized_key, "strip_prefix casefold strip_chars"},
          {"gated_normalized_key", gated_normalized_key,
           "prefix! strip_prefix casefold strip_chars", 2},
          {"affix_gated_key", affix_gated_key, "prefix suffix casefold strip_chars"},
          {"tagged_key", tagged_key, "tag! sep"},
          {"normalize_label", normalize_label}};
}

}  // namespace reknit
