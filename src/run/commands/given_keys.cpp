#include "run/commands/given_keys.h"

#include <fmt/core.h>

#include "cast/findings.h"
#include "core/element.h"
#include "core/text.h"
#include "core/values/convert.h"
#include "ledger/ledger.h"
#include "manifest/rgmapping/rgmapping.h"
#include "run/place.h"
#include "source/file/file_source.h"
#include "source/given/given_source.h"

namespace reknit {
namespace {

// `nodes` has one for each identity field.
Readings read_key(const VertexType& type, const std::vector<Node>& nodes,
                  const std::string& where) {
  Readings readings(1);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Property& property = type.property(type.key[index]);
    std::string value;
    const Conversion conversion = convert_key(nodes[index], property, 0, value);
    if (conversion.result != Conversion::Result::value) {
      throw Error(
          ErrorKind::manifest,
          fmt::format("{}: '{}' of {}: {}", where, property.manifest_name(), type.manifest_name(),
                      conversion.problem.empty() ? "it is missing" : conversion.problem));
    }
    std::string number;
    const bool may_be_number =
        property.type == PropertyType::untyped && nodes[index].kind == NodeKind::text &&
        convert_key(nodes[index], {.type = PropertyType::integer}, 0, number).result ==
            Conversion::Result::value;
    for (NamedKey& reading : readings) reading[property.name] = value;
    for (std::size_t count = may_be_number ? readings.size() : 0; count-- > 0;) {
      readings.emplace_back(NamedKey(readings[count]))[property.name] = number;
    }
  }
  return readings;
}

class KeyFile final : public RecordSink {
 public:
  KeyFile(const VertexType& type, std::string path, const GivenRecords* given)
      : type_(type), path_(std::move(path)) {
    MappedFields fields;
    for (const PropertyId id : type.given_key())
      fields.keys.push_back(type.property(id).manifest_name());
    if (type.keeps_versions()) fields.optional.emplace_back(version_id_name);
    const auto source = given != nullptr ? open_given(*given, path_, {}, fields, {})
                                         : open_files({path_}, {}, fields, {});
    while (const auto block = source->next_block()) block->parse(*this);
  }

  void accept(const Record& record) override {
    std::vector<Node> nodes;
    for (const PropertyId id : type_.given_key()) {
      const Node* node = Field(type_.property(id).manifest_name()).in(*record.root);
      nodes.push_back(node != nullptr && node->size == 1 ? *node : Node());
    }
    const Node* version = Field(std::string(version_id_name)).in(*record.root);
    if (type_.keeps_versions() && !is_empty(version)) nodes.push_back(*version);
    keys.push_back(read_key(type_, nodes, fmt::format("{}:{}", path_, record.line)));
  }

  void reject(std::uint64_t line, const Rejection& rejection) override {
    throw Error(ErrorKind::manifest, fmt::format("{}:{}: {}", path_, line, rejection.reason));
  }

  std::vector<Readings> keys;

 private:
  const VertexType& type_;
  std::string path_;
};

}  // namespace

const VertexType& type_named(const Schema& schema, const std::string& name) {
  if (const auto id = schema.find_declared(name)) return schema[*id];
  if (const auto id = schema.find_vertex(name)) return schema[*id];
  std::vector<std::string> known;
  known.reserve(schema.vertices.size());
  for (const VertexType& type : schema.vertices) known.push_back(type.manifest_name());
  throw UnknownName(fmt::format("the manifest has no vertex type '{}'", name),
                    did_you_mean(name, known));
}

VertexType keyed_type(ManifestDocument manifest, const Options& options, const std::string& name) {
  if (const Place place(manifest, options); manifest.rgmapping && Ledger::exists(place.state_dir)) {
    const Ledger ledger(place.state_dir, Store::Access::read, options.memory_limit_bytes);
    settle(manifest, ledger.catalog().table_choices);
  }
  return type_named(manifest.schema, name);
}

std::vector<Readings> read_keys(const VertexType& type,
                                const std::vector<std::vector<std::string>>& keys,
                                const std::string& hint) {
  std::vector<Readings> readings;
  for (const std::vector<std::string>& key : keys) {
    if (key.size() != type.given_key().size()) {
      throw Error(ErrorKind::manifest,
                  fmt::format("the key of {} has {}", type.manifest_name(),
                              counted(type.given_key().size(), "field")),
                  hint);
    }
    std::vector<Node> nodes;
    nodes.reserve(key.size());
    for (const std::string& text : key) nodes.push_back({.kind = NodeKind::text, .text = text});
    readings.push_back(read_key(type, nodes, fmt::format("key {}", readings.size() + 1)));
  }
  return readings;
}

std::vector<Readings> read_keys(const VertexType& type, const std::string& path,
                                const GivenRecords* given) {
  return KeyFile(type, path, given).keys;
}

std::string element_of(const Schema& schema, VertexTypeId type, const NamedKey& key) {
  std::string vertex = make_element(type);
  for (const PropertyId id : std::span(schema[type].key).first(key.size()))
    vertex += key.at(schema[type].property(id).name);
  return vertex;
}

}  // namespace reknit
