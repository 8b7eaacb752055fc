#include "manifest/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/lists.h"
#include "core/text.h"

namespace reknit::manifest {

Fields::Fields(const YamlNode* node, Place place, std::string_view keys, Problems& problems)
    : place_(place), problems_(problems), may_lack_keys_(node == nullptr) {
  if (node == nullptr) return;
  where_ = node->where;
  std::vector<std::string> main_spellings;
  std::vector<std::string> spellings;
  std::map<std::string, std::string> key_of;
  for (const std::string& group : split(keys, ' ')) {
    main_spellings.push_back(group.substr(0, group.find('/')));
    for (const std::string& spelling : split(group, '/')) {
      spellings.push_back(spelling);
      key_of[spelling] = main_spellings.back();
    }
  }
  if (!node->is_mapping()) {
    error(where_, fmt::format("{} must be a mapping", describe(place)),
          fmt::format("write keys and values, as in '{}: ...'", main_spellings.front()));
    may_lack_keys_ = true;
    return;
  }

  std::vector<YamlNode::Entry> unknown;
  for (const YamlNode::Entry& entry : node->entries) {
    if (const auto known = key_of.find(entry.key->text); known != key_of.end()) {
      take(known->second, entry);
      continue;
    }
    const Verdict verdict = judge_other_key(place, entry, problems);
    if (verdict == Verdict::unknown) unknown.push_back(entry);
    if (verdict == Verdict::refused) is_sound_ = false;
  }
  for (const YamlNode::Entry& entry : unknown) {
    const std::string& word = entry.key->text;
    const std::string guess = did_you_mean(word, spellings);
    problems.error(entry.key->where, fmt::format("unknown key '{}' in {}", word, describe(place)),
                   guess.empty() ? "use " + list_choices(main_spellings) : guess);
    if (guess.empty() || !entries_.emplace(key_of[nearest(word, spellings)], entry).second) {
      is_sound_ = false;
      may_lack_keys_ = true;
    }
  }
}

Fields::Fields(const YamlNode::Entry& entry, Place place, Problems& problems)
    : place_(place),
      problems_(problems),
      where_(entry.key->where),
      entries_{{entry.key->text, entry}} {}

void Fields::take(const std::string& key, const YamlNode::Entry& entry) {
  if (entry.value->is_null()) return;
  const auto [first, is_new] = entries_.emplace(key, entry);
  if (is_new) return;
  error(entry.key->where, fmt::format("'{}' repeats {}", entry.key->text, quoted(key)),
        "they mean the same; keep one");
}

std::string Fields::quoted(std::string_view key) const {
  const auto found = entries_.find(key);
  return fmt::format("'{}'", found == entries_.end() ? key : found->second.key->text);
}

Position Fields::where(std::string_view key) const {
  const YamlNode* value = find(key);
  return value == nullptr ? where_ : value->where;
}

const YamlNode* Fields::find(std::string_view key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() || found->second.value->is_null() ? nullptr : found->second.value;
}

void Fields::require(std::string_view keys) {
  for (const std::string& key : split(keys, ' ')) {
    if (find(key) != nullptr) continue;
    is_sound_ = false;
    if (may_lack_keys_) continue;
    error(where_, fmt::format("{} needs '{}'", describe(place_), key),
          fmt::format("add '{}: ...' with a value", key));
  }
}

void Fields::error(Position where, std::string message, std::string hint) {
  is_sound_ = false;
  problems_.error(where, std::move(message), std::move(hint));
}

Name Fields::name_in(std::string_view key, const YamlNode& node) {
  if (node.is_scalar() && !node.text.empty()) return node.name();
  const char* found = node.is_list() ? "a list" : node.is_mapping() ? "a mapping" : "nothing";
  error(node.where, fmt::format("{} has {} where a name should be", quoted(key), found),
        "write a name, in quotes if it is 'null' or has punctuation");
  return {};
}

Name Fields::name(std::string_view key) {
  const YamlNode* value = find(key);
  return value == nullptr ? Name{} : name_in(key, *value);
}

std::vector<Name> Fields::names(std::string_view key) {
  std::vector<Name> found;
  const YamlNode* value = find(key);
  if (value == nullptr) return found;
  problems_.limit(value->items.size(), "names in one list", value->where);
  std::map<std::string, Position> seen;
  for (const YamlNode* item : value->is_list() ? value->items : std::vector{value}) {
    Name item_name = name_in(key, *item);
    if (!item_name) continue;
    const auto [first, is_new] = seen.emplace(item_name.text, item_name.where);
    if (is_new) {
      found.push_back(std::move(item_name));
    } else {
      problems_.repeated(item_name, "the name", first->second);
    }
  }
  return found;
}

std::vector<const YamlNode*> Fields::list(std::string_view key) {
  const YamlNode* value = find(key);
  if (value == nullptr) return {};
  if (!value->is_list()) {
    error(value->where, quoted(key) + " must be a list",
          "write [a, b], or start each item with '- '");
  }
  return value->items;
}

std::vector<YamlNode::Entry> Fields::mapping(std::string_view key, std::string_view hint) {
  const YamlNode* value = find(key);
  if (value == nullptr) return {};
  if (!value->is_mapping())
    error(value->where, quoted(key) + " must be a mapping", std::string(hint));
  problems_.limit(value->entries.size(), "names in one mapping", value->where);
  return value->entries;
}

std::vector<std::pair<Name, Name>> Fields::pairs(std::string_view key, std::string_view hint) {
  std::vector<std::pair<Name, Name>> found;
  for (const auto& [first, second] : mapping(key, hint)) {
    if (Name value = name_in(key, *second)) found.emplace_back(first->name(), std::move(value));
  }
  return found;
}

bool Fields::flag(std::string_view key, bool otherwise) {
  const YamlNode* value = find(key);
  if (value == nullptr) return otherwise;
  const std::optional<bool> parsed = parse_flag(value->text);
  if (!parsed) error(value->where, quoted(key) + " must be true or false", "write true or false");
  return parsed.value_or(otherwise);
}

std::optional<std::uint64_t> Fields::count(std::string_view key, std::uint64_t least,
                                           std::uint64_t most) {
  const YamlNode* value = find(key);
  if (value == nullptr) return std::nullopt;
  std::uint64_t number = 0;
  const char* end = value->text.data() + value->text.size();
  const auto [stop, failure] = std::from_chars(value->text.data(), end, number);
  const bool is_whole = failure == std::errc() && stop == end;
  if (is_whole && number >= least && number <= most) return number;
  error(value->where, quoted(key) + (is_whole ? " is out of range" : " must be a whole number"),
        most == UINT64_MAX ? fmt::format("write {} or more", least)
                           : fmt::format("write a number from {} to {}", least, most));
  return std::nullopt;
}

std::optional<std::size_t> Fields::choose(std::string_view key,
                                          const std::vector<std::string>& words) {
  const Name word = name(key);
  if (!word) return std::nullopt;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (to_lower_ascii(words[index]) == to_lower_ascii(word.text)) return index;
  }
  problems_.error(word.where, fmt::format("{} cannot be '{}'", quoted(key), word.text),
                  suggest(word.text, words));
  is_sound_ = false;
  return std::nullopt;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

bool has_word(std::string_view words, std::string_view word) {
  const std::vector<std::string> parts = split(words, ' ');
  return is_among(word, parts);
}

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = to_lower_ascii(text);
  if (has_word("true yes on", word)) return true;
  if (has_word("false no off", word)) return false;
  return std::nullopt;
}

std::vector<std::string> texts_of(const std::vector<Name>& names) {
  std::vector<std::string> texts;
  texts.reserve(names.size());
  for (const Name& name : names) texts.push_back(name.text);
  return texts;
}

}  // namespace reknit::manifest
