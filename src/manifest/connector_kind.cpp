#include "manifest/connector_kind.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/archive.h"
#include "core/hash.h"
#include "core/lists.h"
#include "manifest/read_filter.h"
#include "reknit/error.h"

namespace reknit::manifest {
namespace {

// In the order of ConnectorSpec.
constexpr std::array kinds = {&file_kind, &table_kind, &api_kind, &kafka_kind};
static_assert(kinds.size() == std::variant_size_v<ConnectorSpec>);

std::string first_spelling(const std::string& key, const ConnectorKind& kind) {
  for (const std::string& group : split(kind.keys, ' ')) {
    const std::vector<std::string> spellings = split(group, '/');
    if (is_among(key, spellings)) return spellings[0];
  }
  return key;
}

}  // namespace

const ConnectorKind& kind_of(const Connector& connector) {
  return *kinds.at(connector.spec.index());
}

const ConnectorKind& kind_named(std::string_view name) {
  for (const ConnectorKind* kind : kinds) {
    if (kind->name == name) return *kind;
  }
  throw UnknownName("there is no kind of connector '" + std::string(name) + "'");
}

const ConnectorKind* kind_of(const YamlNode& mapping, Problems& problems) {
  for (const auto& [key, value] : mapping.entries) {
    for (const ConnectorKind* kind : kinds) {
      if (!value->is_null() && has_word(kind->marks, key->text)) return kind;
    }
  }
  return refuse_first_key(Place::connector_kind, mapping, problems) ? nullptr : &file_kind;
}

Name read_proxy(Fields& fields) {
  Name proxy = fields.name("conn_proxy");
  if (proxy.text.find_first_of(":=") == std::string::npos) return proxy;
  fields.error(proxy.where, "'conn_proxy' must be a name, with no ':' or '='",
               "a manifest holds no URL: write a name here, and pass --connection NAME=URL");
  return {};
}

Literal read_annotations(Fields& fields) {
  if (fields.mapping("row_annotations").empty()) return {};
  return read_literal(*fields.find("row_annotations"));
}

std::string substance_of(const Literal& literal) {
  Packer packer;
  for (const Node* node = &literal.node(); node != literal.node().next(); ++node) {
    packer(node->kind, node->size, std::string(node->name), std::string(node->text),
           node->kind == NodeKind::real ? std::bit_cast<std::int64_t>(node->real) : node->integer);
  }
  return packer.bytes;
}

WrittenConnector read_connector(const YamlNode& mapping, const ConnectorKind& kind,
                                const ConnectorContext& context) {
  Fields fields(&mapping, kind.place, "name resource_name conn_proxy " + std::string(kind.keys),
                context.problems);
  WrittenConnector written{.name = fields.name("name"),
                           .resource = fields.name("resource_name"),
                           .where = mapping.where};
  ConnectorReading reading = kind.read(fields, context);
  // Two databases may have a table of the same name.
  const std::string proxy = read_proxy(fields).text;
  const std::string hash =
      to_hex(bytes_of(digest_of(pack(reading.substance, proxy), hash_of(kind.name))));
  written.connector = {.name = written.name.text,
                       .hash = hash,
                       .spec = std::move(reading.spec),
                       .proxy = proxy,
                       .definition = write_yaml(mapping),
                       .written_hash = hash};
  written.is_sound = fields.is_sound();
  return written;
}

YamlNode overlay(const YamlNode& bottom, const YamlNode& top, const ConnectorKind& kind) {
  YamlNode merged{.kind = YamlNode::Kind::mapping, .where = top.where};
  for (const YamlNode::Entry& entry : bottom.entries) {
    const std::string key = first_spelling(entry.key->text, kind);
    const bool is_replaced =
        std::any_of(top.entries.begin(), top.entries.end(),
                    [&](const auto& own) { return first_spelling(own.key->text, kind) == key; });
    if (!is_replaced) merged.entries.push_back(entry);
  }
  merged.entries.insert(merged.entries.end(), top.entries.begin(), top.entries.end());
  return merged;
}

void report_unknown_connector(const Name& reference, const std::vector<Connector>& connectors,
                              Problems& problems) {
  std::vector<std::string> labels;
  labels.reserve(connectors.size());
  for (const Connector& connector : connectors) labels.push_back(connector.label());
  problems.unknown(reference, "connector", labels);
}

}  // namespace reknit::manifest
