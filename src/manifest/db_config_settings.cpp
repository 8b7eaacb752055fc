#include "manifest/db_config_settings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <cctype>
#include <cstdlib>
#include <memory>

#include "core/text.h"
#include "manifest/fields.h"
#include "reknit/error.h"

namespace reknit::manifest {
namespace {

constexpr std::string_view known_keys =
    "db_type/connection_type uri/url/hosts username/cred_name password/cred_pass database protocol "
    "hostname port bolt_port request_timeout schema/schema_name proxy_name alias";
constexpr std::string_view quoting_hint = "put a value that has punctuation in single quotes";

// The first is the main one. None if there is no such key.
std::vector<std::string> spellings_of(const std::string& key) {
  for (const std::string& group : split(known_keys, ' ')) {
    for (const std::string& spelling : split(group, '/')) {
      if (spelling == key) return split(group, '/');
    }
  }
  return {};
}

std::string hint_for_unknown(const std::string& key) {
  std::vector<std::string> spellings;
  for (const std::string& group : split(known_keys, ' ')) {
    for (const std::string& spelling : split(group, '/')) spellings.push_back(spelling);
  }
  if (key.find_first_of(":=") != std::string::npos) return "write a colon and a space after a key";
  if (key == "user") return "did you mean 'username'?";
  if (key == "host") return "did you mean 'hostname'?";
  std::string guess = did_you_mean(key, spellings);
  if (!guess.empty()) return guess;
  return fmt::format("use 'db_type', 'uri', 'username', 'password' and 'database'; {}",
                     quoting_hint);
}

// The parser's messages quote the text, so only the place of the first is kept.
std::unique_ptr<YamlTree> parse_discreetly(std::string_view text, Problems& problems) {
  Problems unfit_to_print("");
  try {
    auto tree = std::make_unique<YamlTree>(text, unfit_to_print);
    unfit_to_print.throw_if_any();
    return tree;
  } catch (const Error& error) {
    static const RE2 start(R"(^:(\d+):(\d+): error: (the key .* is given twice)?)");
    Position where;
    std::string repeated;
    RE2::PartialMatch(error.what(), start, &where.line, &where.column, &repeated);
    if (!repeated.empty()) problems.fail(where, "this key is given twice", "keep one");
    problems.fail(where, "the db config cannot be read as YAML here",
                  fmt::format("{}; indent with spaces, and save as UTF-8", quoting_hint));
  }
}

}  // namespace

Settings::Settings(std::string_view text, Problems& problems) : problems_(problems) {
  const std::unique_ptr<YamlTree> tree = parse_discreetly(text, problems);
  if (!tree->root().is_mapping()) {
    problems.fail(tree->root().where, "the db config must be a mapping",
                  "write keys and values, as in 'db_type: neo4j'");
  }
  for (const YamlNode::Entry& entry : tree->root().entries) take(entry);
}

void Settings::take(const YamlNode::Entry& entry) {
  const std::string& key = entry.key->text;
  const std::vector<std::string> spellings = spellings_of(key);
  if (spellings.empty()) {
    return problems_.error(entry.key->where, "unknown key in the db config", hint_for_unknown(key));
  }
  const YamlNode* value = entry.value;
  if (key == "hosts" && value->items.size() == 1) value = value->items.front();
  if (value->is_null()) return;
  const Setting setting{value->text, "'" + key + "'", value->where};
  if (!value->is_scalar()) {
    refuse(setting, "must be one value",
           key == "hosts" ? "name one server; neo4j:// finds the rest of its cluster"
                          : std::string(quoting_hint));
  }
  if (const auto [first, is_new] = written_.emplace(spellings.front(), setting); !is_new) {
    problems_.error(entry.key->where, fmt::format("'{}' repeats {}", key, first->second.origin),
                    "they mean the same; keep one");
  }
}

Setting Settings::written(const std::string& key) const {
  const auto found = written_.find(key);
  return found == written_.end() ? Setting() : found->second;
}

std::string Settings::variable_for(std::string_view key) const {
  std::string name = fmt::format("{}_{}", prefix_, key);
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

Setting Settings::get(const std::string& key) const {
  if (written_.contains(key)) return written(key);
  for (const std::string& spelling : spellings_of(key)) {
    const std::string name = variable_for(spelling);
    const char* text = std::getenv(name.c_str());
    if (text != nullptr && *text != '\0') return {text, name};
  }
  return {};
}

void Settings::refuse(const Setting& setting, std::string_view problem, std::string hint) {
  problems_.error(setting.where, fmt::format("{} {}", setting.origin, problem), std::move(hint));
}

}  // namespace reknit::manifest
