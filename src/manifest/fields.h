#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "manifest/other_keys.h"
#include "manifest/problems.h"
#include "manifest/yaml.h"

namespace reknit::manifest {

// Reads one mapping and reports what is wrong with it. A value that is wrong or null reads as
// absent. A misspelled key is reported and then read as what was meant, so that it costs one error.
class Fields {
 public:
  using Entries = std::map<std::string, YamlNode::Entry, std::less<>>;

  // `keys` has spaces between keys and slashes between spellings: "name pipeline/apply". A key is
  // asked for by its first spelling. With no node, every key is absent.
  Fields(const YamlNode* node, Place place, std::string_view keys, Problems& problems);

  // Reads one entry of a mapping whose keys are the user's own words.
  Fields(const YamlNode::Entry& entry, Place place, Problems& problems);

  // False once something here could not be read. Checks that depend on it should then keep quiet.
  bool is_sound() const { return is_sound_; }
  Position where() const { return where_; }
  // Of the key's value, or of the mapping if the key is absent.
  Position where(std::string_view key) const;

  const Entries& entries() const { return entries_; }
  const YamlNode* find(std::string_view key) const;
  // Reports each of these keys that is absent.
  void require(std::string_view keys);
  void error(Position where, std::string message, std::string hint);

  Name name(std::string_view key);
  // One name, or a list of them.
  std::vector<Name> names(std::string_view key);
  std::vector<const YamlNode*> list(std::string_view key);
  std::vector<YamlNode::Entry> mapping(std::string_view key, std::string_view hint = mapping_hint);
  // A mapping of names to names.
  std::vector<std::pair<Name, Name>> pairs(std::string_view key,
                                           std::string_view hint = mapping_hint);
  bool flag(std::string_view key, bool otherwise);
  std::optional<std::uint64_t> count(std::string_view key, std::uint64_t least = 0,
                                     std::uint64_t most = UINT64_MAX);
  // A name inside the key's value.
  Name name_in(std::string_view key, const YamlNode& node);

  // The meaning of the key's value, which is one of these words in any case.
  template <typename Meaning>
  std::optional<Meaning> choice(std::string_view key,
                                std::initializer_list<std::pair<const char*, Meaning>> meanings) {
    std::vector<std::string> words;
    for (const auto& meaning : meanings) words.emplace_back(meaning.first);
    const std::optional<std::size_t> index = choose(key, words);
    return index ? std::optional(meanings.begin()[*index].second) : std::nullopt;
  }

 private:
  static constexpr std::string_view mapping_hint = "write {a: b}, or put each 'a: b' on a line";

  std::optional<std::size_t> choose(std::string_view key, const std::vector<std::string>& words);
  void take(const std::string& key, const YamlNode::Entry& entry);
  // The key as the manifest spells it, in quotes.
  std::string quoted(std::string_view key) const;

  Place place_;
  Problems& problems_;
  Position where_;
  Entries entries_;
  bool is_sound_ = true;
  bool may_lack_keys_ = false;  // What seems absent may be there under a name already reported.
};

std::vector<std::string> split(std::string_view text, char separator);
// Whether the word is one of these, which have spaces between them.
bool has_word(std::string_view words, std::string_view word);
std::optional<bool> parse_flag(std::string_view text);
std::vector<std::string> texts_of(const std::vector<Name>& names);

}  // namespace reknit::manifest
