#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "checks.h"
#include "manifest/document.h"
#include "manifest/rgmapping/sql_tokens.h"
#include "manifest/rgmapping/table_graph.h"
#include "manifest/yaml.h"
#include "targets.h"

namespace reknit::fuzz {
namespace {

void require_a_place(const std::string& message, std::string_view text, const std::string& path) {
  require(message.starts_with(path + ":"), "a message names its file");
  const long line = std::stol(message.substr(path.size() + 1));
  const auto is_break = [](char byte) { return byte == '\n' || byte == '\r'; };
  require(line >= 1 && line <= 1 + std::count_if(text.begin(), text.end(), is_break),
          "a message names a line that the file has");
}

std::string outline_of(const ElementType& type) {
  std::string outline = type.name + " " + type.key_recipe;
  for (const Property& property : type.properties)
    outline += fmt::format(" {}:{}", property.name, type_name(property.type));
  for (const PropertyId id : type.key) outline += " key " + type.properties.at(index_of(id)).name;
  return outline + "\n";
}

// What it means, whatever its layout. Nothing if it is refused.
std::optional<std::string> meaning_of(std::string_view text, const std::string& path) {
  ManifestDocument document;
  const std::string refusal =
      refusal_of(ErrorKind::manifest, [&] { document = parse_manifest(text, path); });
  if (!refusal.empty()) {
    require_a_place(refusal, text, path);
    return std::nullopt;
  }
  for (const std::string& warning : document.warnings) require_a_place(warning, text, path);
  std::string meaning = document.name + "\n";
  for (const VertexType& vertex : document.schema.vertices) meaning += outline_of(vertex);
  for (const EdgeType& edge : document.schema.edges) {
    for (const VertexTypeId end : {edge.source, edge.target})
      meaning += document.schema.vertices.at(index_of(end)).name + " ";
    meaning += outline_of(edge);
  }
  for (const Resource& resource : document.resources)
    meaning += fmt::format("{} {}\n", resource.name, resource.fingerprint);
  for (const Connector& connector : document.connectors) meaning += connector.hash + "\n";
  return meaning;
}

std::string lifted(std::string_view text) {
  return lift_for_sync(Piped(text).path());
}

// The same tokens, with a comment after each.
std::string respaced(std::string_view sql) {
  using manifest::rgmapping::Token;
  manifest::Problems problems("f.sql");
  manifest::rgmapping::SqlTokens tokens(sql, problems);
  std::string text = " ";
  while (tokens.peek().kind != Token::Kind::end) {
    const Token token = tokens.take();
    text += token.kind == Token::Kind::string        ? in_quotes(token.text, '\'')
            : token.kind == Token::Kind::quoted_name ? in_quotes(token.text, '`')
                                                     : token.text;
    text += " /*;*/ --'\n";
  }
  return text;
}

}  // namespace

bool try_manifest(std::string_view input) {
  const std::string path = "f.yaml";
  const std::optional<std::string> meaning = meaning_of(input, path);
  if (!meaning) return false;
  if (manifest::rgmapping::is_sql(input, path)) return true;

  // Patches and `lift` write YAML.
  manifest::Problems problems(path);
  const std::string rewritten = write_yaml(manifest::YamlTree(input, problems).root());
  require_equal(meaning_of(rewritten, path).value_or(rewritten), *meaning,
                "a manifest means the same when it is written out");
  const std::string once = lifted(input);
  if (once != input) require_equal(lifted(once), once, "a lifted manifest needs no lifting");
  return true;
}

bool try_property_graph(std::string_view input) {
  const std::string path = "f.sql";
  const std::optional<std::string> meaning = meaning_of(input, path);
  if (!meaning) return false;
  require_equal(meaning_of(respaced(input), path).value_or("it is refused"), *meaning,
                "comments and the kind of quotes change nothing");
  return true;
}

}  // namespace reknit::fuzz
