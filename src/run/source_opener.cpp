#include "run/source_opener.h"

#include <fmt/core.h>

#include "reknit/error.h"
#include "reknit/manifest.h"
#include "source/file/file_source.h"

namespace reknit {
namespace {

// Null for a kind that connects to nothing.
const ConnectionKind* needs_of(const FileConnector& /*file*/) {
  return nullptr;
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

SourceOpener::SourceOpener(const ManifestDocument& manifest, const RunOptions& run, Warn warn)
    : manifest_(manifest), run_(run), warn_(std::move(warn)) {}

void SourceOpener::find_connection(const Connector& connector) {
  const ConnectionKind* kind =
      std::visit([](const auto& spec) { return needs_of(spec); }, connector.spec);
  if (kind == nullptr || connections_.contains(&connector)) return;

  std::optional<Connection>& connection = connections_[&connector];
  const auto& bound = run_.connections.bound();
  std::string problem = "was not there as it is now when the connections were bound";
  std::string hint = "patch the manifest first, and bind the connections after that";
  if (!bound || bound->contains(connector.hash)) {
    const std::string& proxy = bound ? bound->at(connector.hash) : connector.proxy;
    connection = reknit::find_connection(run_.connections, proxy, *kind);
    if (connection) return;
    problem = "has no connection";
    hint = proxy.empty()
               ? fmt::format("pass --connection {}, or set REKNIT_CONNECTION", kind->example)
               : fmt::format("pass --connection {}={}, or set {}", proxy, kind->example,
                             Connection(proxy, {}).variable_for("url"));
  }
  const std::string message = fmt::format("the connector '{}' {}", connector.label(), problem);
  if (run_.strict_registry) throw Error(ErrorKind::manifest, message, hint);
  warn_(message + ", and is skipped");
}

std::unique_ptr<Source> SourceOpener::open(const Connector& connector, const Use& use) {
  if (const auto found = connections_.find(&connector);
      found != connections_.end() && !found->second) {
    return std::make_unique<SkippedSource>();
  }
  return std::visit([&](const auto& spec) { return open_kind(spec, connector, use); },
                    connector.spec);
}

std::unique_ptr<Source> SourceOpener::open_kind(const FileConnector& file,
                                                const Connector& /*connector*/, const Use& use) {
  return open_files(matching_files(file), file.options, use.fields, warn_);
}

}  // namespace reknit
