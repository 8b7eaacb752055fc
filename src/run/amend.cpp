// The commands that change the graph without reading its sources.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "cast/findings.h"
#include "core/element.h"
#include "core/text.h"
#include "core/values/convert.h"
#include "ledger/probe_queue.h"
#include "manifest/rgmapping/rgmapping.h"
#include "reknit/graph.h"
#include "run/writer.h"
#include "source/file/file_source.h"
#include "source/given_source.h"

namespace reknit {
namespace {

// Packed values by the name of their identity field.
using NamedKey = std::map<std::string, std::string>;

// The keys that one given key may mean: untyped text such as 7 may also be a number.
using Readings = std::vector<NamedKey>;

const VertexType& type_named(const Schema& schema, const std::string& name) {
  if (const auto id = schema.find_declared(name)) return schema[*id];
  if (const auto id = schema.find_vertex(name)) return schema[*id];
  std::vector<std::string> known;
  known.reserve(schema.vertices.size());
  for (const VertexType& type : schema.vertices) known.push_back(type.manifest_name());
  throw UnknownName(fmt::format("the manifest has no vertex type '{}'", name),
                    did_you_mean(name, known));
}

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
  KeyFile(const VertexType& type, std::string path, const GivenRecords* given = nullptr)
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

using Amendment = std::function<void(Writer&, Binding&, Journal&)>;

Report amend(const ManifestDocument& manifest, const Options& options, const Amendment& amendment) {
  Journal journal(options.observer);
  journal.begin("open");
  Writer writer(manifest, options, Place(manifest, options), journal);
  writer.catch_up();
  journal.begin("compare");
  Binding binding = writer.bind();
  amendment(writer, binding, journal);
  Intake no_records(writer.staging().scratch(), Intake::Keeps::nothing);
  Epoch epoch(writer.ledger().store(), binding.catalog, writer.staging().scratch());
  epoch.work_out(binding.plan, no_records, writer.link());
  writer.commit(epoch);
  return writer.finish();
}

// The type whose keys are to be read. Those of an RGMapping are as the ledger has settled them.
VertexType keyed_type(ManifestDocument manifest, const Options& options, const std::string& name) {
  if (const Place place(manifest, options); manifest.rgmapping && Ledger::exists(place.state_dir)) {
    const Ledger ledger(place.state_dir, Store::Access::read, options.memory_limit_bytes);
    settle(manifest, ledger.catalog().table_choices);
  }
  return type_named(manifest.schema, name);
}

Report delete_keys(const ManifestDocument& manifest, const Options& options,
                   const std::string& name, const std::vector<Readings>& keys) {
  return amend(manifest, options, [&](Writer& writer, Binding& binding, Journal& journal) {
    const Schema& schema = binding.catalog.schema;
    const VertexTypeId type = schema.find_vertex(type_named(manifest.schema, name).name).value();
    std::set<std::size_t> found;
    ProbeQueue<std::size_t> queue(writer.link(), schema,
                                  [&](const auto& vertex, std::size_t key, const auto& hash) {
                                    binding.plan.deletions.push_back({vertex, hash.has_value()});
                                    if (hash) found.insert(key);
                                  });
    for (std::size_t key = 0; key < keys.size(); ++key) {
      for (const NamedKey& reading : keys[key]) {
        std::string vertex = make_element(type);
        for (const PropertyId id : std::span(schema[type].key).first(reading.size()))
          vertex += reading.at(schema[type].property(id).name);
        if (reading.size() == schema[type].key.size()) {
          queue.ask(vertex, key);
          continue;
        }
        for (const std::string& version : writer.ledger().vertices_under(vertex))
          queue.ask(version, key);
      }
    }
    queue.flush();
    if (found.size() < keys.size()) {
      journal.warn(keys.size() == 1 ? fmt::format("the graph has no {} with that key", name)
                                    : fmt::format("the graph has no {} for {} of the {} keys", name,
                                                  keys.size() - found.size(), keys.size()));
    }
  });
}

}  // namespace

Report Graph::delete_vertices(const std::string& type,
                              const std::vector<std::vector<std::string>>& keys) {
  const VertexType vertex_type = keyed_type(manifest_.document(), options_, type);
  std::vector<Readings> readings;
  for (const std::vector<std::string>& key : keys) {
    if (key.size() != vertex_type.given_key().size()) {
      throw Error(ErrorKind::manifest,
                  fmt::format("the key of {} has {}", type,
                              counted(vertex_type.given_key().size(), "field")),
                  "list composite keys in a file with those columns, and give it as --keys FILE");
    }
    std::vector<Node> nodes;
    nodes.reserve(key.size());
    for (const std::string& text : key) nodes.push_back({.kind = NodeKind::text, .text = text});
    readings.push_back(read_key(vertex_type, nodes, fmt::format("key {}", readings.size() + 1)));
  }
  return delete_keys(manifest_.document(), options_, type, readings);
}

Report Graph::delete_vertices_in(const std::string& type, const std::string& path) {
  const VertexType vertex_type = keyed_type(manifest_.document(), options_, type);
  const KeyFile file(vertex_type, path);
  return delete_keys(manifest_.document(), options_, type, file.keys);
}

Report Graph::delete_vertices_in(const std::string& type, const GivenRecords& keys) {
  const KeyFile file(type_named(manifest_.document().schema, type), "<keys>", &keys);
  return delete_keys(manifest_.document(), options_, type, file.keys);
}

Report Graph::retry_rejects() {
  return amend(manifest_.document(), options_,
               [](Writer&, Binding& binding, Journal&) { binding.plan.retries = true; });
}

}  // namespace reknit
