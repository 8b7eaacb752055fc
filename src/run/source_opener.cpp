#include "run/source_opener.h"

#include <fmt/core.h>

#include <algorithm>

#include "reknit/error.h"
#include "reknit/manifest.h"
#include "source/api/api_source.h"
#include "source/file/file_source.h"
#include "source/kafka/kafka_source.h"
#include "source/sample.h"

namespace reknit {
namespace {

// Null for a kind that connects to nothing.
const ConnectionKind* needs_of(const FileConnector& /*file*/) {
  return nullptr;
}

const ConnectionKind* needs_of(const TableConnector& /*table*/) {
  return &tables::database_connections;
}

const ConnectionKind* needs_of(const ApiConnector& /*api*/) {
  return &api_connections;
}

const ConnectionKind* needs_of(const KafkaConnector& /*kafka*/) {
  return &kafka_connections;
}

std::string query_for(const FileConnector& file, const TimeRange& /*range*/) {
  return fmt::format("-- the files in {}{}", file.folder,
                     file.regex.empty() ? "" : " whose names match " + file.regex);
}

std::string query_for(const TableConnector& table, const TimeRange& range) {
  return tables::shown_query(table, range);
}

std::string query_for(const ApiConnector& api, const TimeRange& /*range*/) {
  return "-- " + shown_request(api);
}

std::string query_for(const KafkaConnector& kafka, const TimeRange& /*range*/) {
  std::string text = "-- the topics";
  for (const std::string& topic : kafka.topics) text += " " + topic;
  return text;
}

// The top-level fields that tell a record's owner.
std::vector<std::string> owner_fields_of(const Pipeline& pipeline, const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(pipeline.owner_fields.size());
  for (const TypedField& key : pipeline.owner_fields) names.push_back(key.field.name());
  for (const VertexProgram& vertex : pipeline.root.vertices) {
    for (const Feed& feed : vertex.feeds) {
      if (vertex.gives_owner_key && schema[vertex.type].is_key(feed.property)) {
        names.push_back(feed.field.name());
      }
    }
  }
  // A key that is nested or made is in no such field.
  if (names.empty() && pipeline.owner_type) names.emplace_back();
  return names;
}

class SkippedSource final : public Source {
 public:
  std::unique_ptr<Block> next_block() override { return nullptr; }
  std::uint64_t size_bytes() const override { return 0; }
  std::string stamp() const override { return {}; }
  std::string version() const override { return {}; }
  std::string shortfall() const override { return "was skipped"; }
};

}  // namespace

void Connections::bind(const Manifest& manifest, const std::optional<std::string>& proxy) {
  if (!bound_) bound_.emplace();
  for (const Connector& connector : manifest.document().connectors) {
    (*bound_)[connector.hash] = proxy.value_or(connector.proxy);
  }
}

std::string query_of(const Connector& connector, const TimeRange& range) {
  return std::visit([&](const auto& spec) { return query_for(spec, range); }, connector.spec);
}

SourceOpener::SourceOpener(const ManifestDocument& manifest, const RunOptions& run,
                           Scratch& scratch, Warn warn)
    : manifest_(manifest), run_(run), scratch_(scratch), warn_(std::move(warn)) {}

bool SourceOpener::is_chosen(const Connector& connector) const {
  const std::vector<std::string>& names = run_.connectors;
  return names.empty() || std::any_of(names.begin(), names.end(), [&](const std::string& name) {
           return name == connector.name || name == connector.hash;
         });
}

const Connection* SourceOpener::find_connection(const Connector& connector) {
  const ConnectionKind* kind =
      std::visit([](const auto& spec) { return needs_of(spec); }, connector.spec);
  if (kind == nullptr) return nullptr;
  if (const auto known = connections_.find(&connector); known != connections_.end())
    return known->second ? &*known->second : nullptr;
  if (const Connector* parent = parent_of(connector, manifest_.connectors))
    find_connection(*parent);

  std::optional<Connection>& connection = connections_[&connector];
  const auto& bound = run_.connections.bound();
  std::string problem = "was not there as it is now when the connections were bound";
  std::string hint = "patch the manifest first, and bind the connections after that";
  if (!bound || bound->contains(connector.hash)) {
    const std::string& proxy = bound ? bound->at(connector.hash) : connector.proxy;
    connection = reknit::find_connection(run_.connections, proxy, *kind);
    if (connection) return &*connection;
    problem = "has no connection";
    hint = proxy.empty()
               ? fmt::format("pass --connection {}, or set REKNIT_CONNECTION", kind->example)
               : fmt::format("pass --connection {}={}, or set {}", proxy, kind->example,
                             Connection(proxy, {}).variable_for("url"));
  }
  const std::string message = fmt::format("the connector '{}' {}", connector.label(), problem);
  if (run_.strict_registry) throw Error(ErrorKind::manifest, message, hint);
  warn_(message + ", and is skipped");
  return nullptr;
}

std::unique_ptr<Source> SourceOpener::open(const Connector& connector, const Use& use) {
  if (const auto found = connections_.find(&connector);
      !is_chosen(connector) || (found != connections_.end() && !found->second)) {
    return std::make_unique<SkippedSource>();
  }
  std::vector<std::unique_ptr<Source>> whole;
  whole.push_back(std::visit([&](const auto& spec) { return open_kind(spec, connector, use); },
                             connector.spec));
  if (!run_.max_records || std::holds_alternative<FileConnector>(connector.spec))
    return std::move(whole.front());
  return sample_of(std::move(whole), run_.max_records);
}

std::unique_ptr<Source> SourceOpener::open_kind(const FileConnector& file,
                                                const Connector& /*connector*/, const Use& use) {
  std::vector<std::string> paths = matching_files(file);
  const std::uint64_t most_files = run_.max_files.value_or(paths.size());
  if (!run_.max_records && paths.size() <= most_files)
    return open_files(std::move(paths), file.options, use.fields, warn_);
  std::vector<std::unique_ptr<Source>> files;
  for (const std::string& path : paths) {
    if (files.size() < most_files)
      files.push_back(open_files({path}, file.options, use.fields, warn_));
  }
  return sample_of(std::move(files), run_.max_records);
}

std::unique_ptr<Source> SourceOpener::open_kind(const TableConnector& table,
                                                const Connector& connector, const Use& use) {
  const Schema& schema = manifest_.schema;
  // Of two edges with one id the first stays, whoever owns them.
  const bool has_edge_ids = std::any_of(schema.edges.begin(), schema.edges.end(),
                                        [](const EdgeType& edge) { return edge.id.has_value(); });
  return databases_.open(table, connections_.at(&connector).value(),
                         {.fields = use.fields,
                          .owner_fields = owner_fields_of(use.pipeline, schema),
                          .replaces_owners = run_.mode != Mode::upsert,
                          .needs_order = has_edge_ids,
                          .hides_keys = !use.pipeline.sensitive_fields.empty(),
                          .mapping = use.resource.fingerprint,
                          .range = run_.range,
                          .warn = warn_,
                          .most_rows = run_.max_records});
}

std::unique_ptr<Source> SourceOpener::open_kind(const ApiConnector& /*api*/,
                                                const Connector& connector, const Use& /*use*/) {
  std::vector<ConnectedApi> lineage;
  for (const Connector* link = &connector; link != nullptr;
       link = parent_of(*link, manifest_.connectors)) {
    const std::optional<Connection>& connection = connections_.at(link);
    if (!connection) return std::make_unique<SkippedSource>();
    lineage.push_back({*link, *connection});
  }
  return open_api(lineage, warn_);
}

std::unique_ptr<Source> SourceOpener::open_kind(const KafkaConnector& kafka,
                                                const Connector& connector, const Use& use) {
  using enum TopicUse::Start;
  return open_topics(
      kafka, connections_.at(&connector).value(),
      {.start = run_.full || run_.rebuild  ? beginning
                : may_resume(use.resource) ? last_position
                                           : first_position,
       .replaces_owners = run_.mode != Mode::upsert && use.resource.ownership != Ownership::element,
       .scratch = scratch_,
       .warn = warn_});
}

// Whether the new messages alone give what all of them would, but for removal.
bool SourceOpener::may_resume(const Resource& resource) const {
  // Records that are read again would override the messages that are not.
  for (const Connector& connector : manifest_.connectors) {
    if (connector.feeds(resource.name) && !std::holds_alternative<KafkaConnector>(connector.spec))
      return false;
  }
  return run_.mode == Mode::upsert ||
         (run_.mode == Mode::sync && !run_.prune && resource.ownership != Ownership::element);
}

}  // namespace reknit
