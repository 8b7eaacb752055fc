#include <fmt/core.h>

#include <memory>

#include "core/text.h"
#include "manifest/draft.h"
#include "reknit/connections.h"
#include "reknit/error.h"

// A slip of punctuation can put a password in any key or value, so no message here quotes either.
namespace reknit {
namespace {

using manifest::Problems;
using manifest::YamlNode;

constexpr std::string_view default_name = "default";
constexpr std::string_view setting_keys =
    "url username password base_url auth_type token header_name prefix bootstrap_servers "
    "security_protocol client_id sasl_mechanism sasl_username sasl_password ssl_ca_location "
    "ssl_certificate_location ssl_key_location ssl_key_password timeout";

ConnectionConfig read_config(const YamlNode& node, Problems& problems) {
  if (node.is_scalar()) return {node.text};
  if (!node.is_mapping()) {
    problems.error(node.where, "a connection must be a URL or a mapping",
                   "write 'NAME: URL', or 'NAME: {url: URL, password: PASSWORD}'");
  }
  ConnectionConfig config;
  for (const auto& [key, value] : node.entries) {
    const std::string name = key->text == "uri" ? "url" : to_lower_ascii(key->text);
    if (!manifest::has_word(setting_keys, name)) {
      problems.error(key->where, "this is not a setting of a connection",
                     manifest::suggest(name, manifest::split(setting_keys, ' ')));
    } else if (value->is_list() || value->is_mapping()) {
      problems.error(value->where, "a setting must be text", "put it in single quotes");
    } else if (value->is_scalar()) {
      (name == "url" ? config.url : config.settings[name]) = value->text;
    }
  }
  return config;
}

// The parser's own messages quote keys, tags and letters, so only their places are kept.
std::unique_ptr<manifest::YamlTree> parse(const std::string& text, const std::string& path) {
  try {
    Problems problems(path);
    auto tree = std::make_unique<manifest::YamlTree>(text, problems);
    problems.throw_if_any();
    return tree;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    throw Error(ErrorKind::manifest,
                fmt::format("{}: error: this is not valid YAML",
                            message.substr(0, message.find(": error: ", path.size()))),
                "put each URL and password in single quotes, and give each key once");
  }
}

}  // namespace

void Connections::add_from(const std::string& path) {
  const auto tree = parse(manifest::read_manifest_text(path, "connections"), path);
  Problems problems(path);
  if (!tree->root().is_mapping()) {
    problems.fail(tree->root().where, "the connections must be a mapping",
                  "write 'NAME: URL' for each proxy, and 'default: URL' for all others");
  }
  std::vector<Entry> read;
  for (const auto& [key, value] : tree->root().entries) {
    read.push_back({key->text == default_name ? "" : key->text, read_config(*value, problems)});
  }
  problems.throw_if_any();
  entries_.insert(entries_.end(), read.begin(), read.end());
}

}  // namespace reknit
