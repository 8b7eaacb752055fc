#include "infer/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.h"
#include "core/values/spelling.h"

namespace reknit::infer {
namespace {

bool is_capital(char byte) {
  return byte >= 'A' && byte <= 'Z';
}

bool is_small(char byte) {
  return byte >= 'a' && byte <= 'z';
}

char to_capital(char byte) {
  return is_small(byte) ? static_cast<char>(byte - 'a' + 'A') : byte;
}

std::string singular_of(std::string word) {
  static const std::map<std::string, std::string> irregular = {
      {"people", "person"}, {"children", "child"},  {"movies", "movie"},  {"cookies", "cookie"},
      {"series", "series"}, {"species", "species"}, {"news", "news"},     {"statuses", "status"},
      {"buses", "bus"},     {"aliases", "alias"},   {"alias", "alias"},   {"indices", "index"},
      {"menus", "menu"},    {"skus", "sku"},        {"caches", "cache"},  {"analyses", "analysis"},
      {"taxis", "taxi"},    {"ids", "id"},          {"shelves", "shelf"}, {"campuses", "campus"}};
  if (const auto found = irregular.find(word); found != irregular.end()) return found->second;
  const auto ends_in = [&](std::initializer_list<std::string_view> endings) {
    return std::any_of(endings.begin(), endings.end(),
                       [&](std::string_view ending) { return word.ends_with(ending); });
  };
  if (word.size() < 4 || !word.ends_with('s') || ends_in({"ss", "us", "is"})) return word;
  if (word.size() > 4 && word.ends_with("ies")) return word.replace(word.size() - 3, 3, "y");
  return word.erase(word.size() - (ends_in({"sses", "xes", "ches", "shes"}) ? 2 : 1));
}

}  // namespace

Words words_of(std::string_view name) {
  Words words;
  bool is_in_word = false;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char byte = name[at];
    if (!is_small(byte) && !is_capital(byte) && !is_digit(byte) && (byte & 0x80) == 0) {
      is_in_word = false;
      continue;
    }
    // HTTPServer has two words, and so has orderIDs.
    const std::string_view rest = name.substr(at + 1);
    const bool leads_small = !rest.empty() && is_small(rest[0]) && rest != "s";
    if (!is_in_word || (is_capital(byte) && (is_small(name[at - 1]) || leads_small))) {
      words.emplace_back();
    }
    words.back().push_back(to_lower(byte));
    is_in_word = true;
  }
  return words;
}

Words singular_words_of(std::string_view name) {
  Words words = words_of(name);
  if (!words.empty()) words.back() = singular_of(words.back());
  return words;
}

bool ends_with_key_word(const Words& words) {
  static const std::set<std::string> key_words = {"id", "ids", "key", "code", "no",   "nr",
                                                  "pk", "fk",  "ref", "uuid", "guid", "sku"};
  return !words.empty() && key_words.contains(words.back());
}

Words without_key_word(Words words) {
  if (ends_with_key_word(words)) words.pop_back();
  return words;
}

End end_named_by(std::string_view column) {
  static const std::map<std::string, End> ends = {
      {"src", End::source},    {"source", End::source},     {"from", End::source},
      {"start", End::source},  {"origin", End::source},     {"dst", End::target},
      {"target", End::target}, {"to", End::target},         {"end", End::target},
      {"dest", End::target},   {"destination", End::target}};
  const auto found = ends.find(joined(without_key_word(words_of(column)), " "));
  return found == ends.end() ? End::neither : found->second;
}

std::string joined(const Words& words, std::string_view between) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != &words.front()) text += between;
    text += word;
  }
  return text;
}

std::string listed_briefly(const Words& names) {
  constexpr std::size_t shown = 6;
  if (names.size() <= shown) return joined(names, ", ");
  return fmt::format("{} and {} more", joined({names.begin(), names.begin() + shown}, ", "),
                     names.size() - shown);
}

std::string pascal_case(const Words& words) {
  std::string name;
  for (const std::string& word : words) name.append(1, to_capital(word[0])).append(word, 1);
  return name;
}

std::string upper_snake_case(const Words& words) {
  std::string name = joined(words, "_");
  std::transform(name.begin(), name.end(), name.begin(), to_capital);
  return name;
}

NamePool::NamePool(const Words& taken) {
  for (const std::string& name : taken) taken_.insert(to_lower_ascii(name));
}

std::string NamePool::take(const std::string& name, std::string_view joint) {
  std::string free = name;
  for (int number = 2; !taken_.insert(to_lower_ascii(free)).second; ++number) {
    free = fmt::format("{}{}{}", name, joint, number);
  }
  return free;
}

}  // namespace reknit::infer
