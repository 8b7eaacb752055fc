#include "reknit/manifest.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "manifest/connector_kind.h"
#include "manifest/document.h"
#include "manifest/patch.h"
#include "reknit/error.h"
#include "run/source_opener.h"

namespace reknit {
namespace {

ConnectorInfo info_of(const Connector& connector) {
  return {connector.name,        connector.hash,  std::string(manifest::kind_of(connector).name),
          connector.resources,   connector.proxy, connector.definition,
          connector.is_patched()};
}

}  // namespace

std::string ConnectorInfo::definition_json() const {
  return json_of_definition(definition);
}

Manifest::Manifest(ManifestDocument document)
    : document_(std::make_shared<const ManifestDocument>(std::move(document))) {}

Manifest Manifest::read(const std::string& path) {
  return Manifest(read_manifest(path));
}

Manifest Manifest::read(const std::string& path, const std::string& source_folder) {
  return Manifest(read_manifest(path, source_folder));
}

Manifest Manifest::parse(const std::string& text, const std::string& path) {
  return Manifest(parse_manifest(text, path));
}

Manifest Manifest::parse_without_schema(const std::string& text, const std::string& path) {
  return Manifest(reknit::parse_without_schema(text, path));
}

Manifest Manifest::parse_connector(const std::string& text, const std::string& kind,
                                   const std::string& path) {
  return Manifest(reknit::parse_connector(text, kind, path));
}

std::string Manifest::lift_for_sync(const std::string& path) {
  return reknit::lift_for_sync(path);
}

const std::string& Manifest::name() const {
  return document_->name;
}

const std::string& Manifest::graph_name() const {
  return document_->target_namespace.empty() ? document_->name : document_->target_namespace;
}

std::string Manifest::summary() const {
  return fmt::format("{}, {}, {}", counted(document_->schema.vertices.size(), "vertex type"),
                     counted(document_->schema.edges.size(), "edge type"),
                     counted(document_->resources.size(), "resource"));
}

const std::vector<std::string>& Manifest::warnings() const {
  return document_->warnings;
}

std::vector<std::string> Manifest::obstacles() const {
  std::vector<std::string> messages;
  // A manifest with no `sync` block at all is not meant for a sync.
  const bool is_for_sync = std::any_of(
      document_->resources.begin(), document_->resources.end(),
      [](const Resource& resource) { return resource.ownership != Ownership::element; });
  for (const auto* list : {&document_->against_sync, &document_->against_load, &document_->unfed}) {
    if (list == &document_->against_sync && !is_for_sync) continue;
    for (const ManifestDocument::Obstacle& obstacle : *list) messages.push_back(obstacle.message);
  }
  return messages;
}

std::vector<ConnectorInfo> Manifest::connectors() const {
  std::vector<ConnectorInfo> all;
  for (const Connector& connector : document_->connectors) all.push_back(info_of(connector));
  return all;
}

std::vector<ConnectorInfo> Manifest::connectors_for(const std::string& resource) const {
  std::vector<ConnectorInfo> feeders;
  for (const Connector& connector : document_->connectors) {
    if (connector.feeds(resource)) feeders.push_back(info_of(connector));
  }
  return feeders;
}

std::optional<ConnectorInfo> Manifest::find_connector(const std::string& name_or_hash) const {
  const auto index = index_of_connector(document_->connectors, name_or_hash);
  return index ? std::optional(info_of(document_->connectors[*index])) : std::nullopt;
}

std::string Manifest::build_query(const std::string& name_or_hash, const TimeRange& range) const {
  const auto index = index_of_connector(document_->connectors, name_or_hash);
  if (!index) {
    throw Error(ErrorKind::manifest,
                fmt::format("the manifest has no connector '{}'", name_or_hash),
                "name it by its name or its hash; a patch changes the hash");
  }
  return query_of(document_->connectors[*index], range);
}

void Manifest::patch(const std::string& text, const std::string& path) {
  *this = Manifest(patched(*document_, text, path));
}

void Manifest::patch_from(const std::string& path) {
  *this = Manifest(patched_from(*document_, path));
}

void Manifest::replace_connector(const std::string& name_or_hash, const std::string& definition) {
  *this = Manifest(with_connector_replaced(*document_, name_or_hash, definition));
}

void Manifest::add_connector(const std::string& definition) {
  *this = Manifest(with_connector_added(*document_, definition));
}

void Manifest::bind_resource(const std::string& resource, const std::string& name_or_hash) {
  *this = Manifest(with_resource_bound(*document_, resource, name_or_hash));
}

}  // namespace reknit
