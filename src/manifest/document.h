#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector.h"
#include "core/mapping.h"
#include "core/schema.h"

namespace reknit {

struct RgMapping;

// A manifest, read and checked. Messages are ready to print, in the form
// "shop.yaml:14:11: error: what is wrong\n  hint: what to try".
struct ManifestDocument {
  std::string name;
  std::string target_namespace;  // The graph's name on a server, if the manifest gives one.
  std::string folder;            // Where relative paths start.
  std::uint64_t text_hash = 0;   // Of the manifest as it was written.
  Schema schema;
  std::vector<Resource> resources;
  std::vector<Connector> connectors;
  std::string source_folder;  // Where a file connector's `sub_path` starts.

  std::vector<std::string> warnings;

  // What only some runs refuse, each with the resource that causes it.
  struct Obstacle {
    std::string resource;
    std::string message;
  };
  std::vector<Obstacle> against_sync;
  std::vector<Obstacle> against_load;  // A sync is refused for these too.
  std::vector<Obstacle> unfed;         // No connector feeds it, so a run needs an input for it.

  // Types that steps wait for and no resource writes. Only the target knows their vertices.
  std::vector<std::string> external_types;

  // Set if it was written as an RGMapping. Each resource then has the connector at its own place.
  std::shared_ptr<const RgMapping> rgmapping;
};

// These throw one `manifest` error that lists every mistake.
ManifestDocument read_manifest(const std::string& path);
// The same, with the connectors' `sub_path` starting at another folder than the manifest's.
ManifestDocument read_manifest(const std::string& path, const std::string& source_folder);
// `path` names the text in messages, and its folder is where relative paths start.
ManifestDocument parse_manifest(std::string_view text, const std::string& path);

// These two give a document that has only connectors.
ManifestDocument parse_without_schema(std::string_view text, const std::string& path);
ManifestDocument parse_connector(std::string_view text, std::string_view kind,
                                 const std::string& path);

// The manifest's text with `sync_hash` on every owned type, and all else as it was written.
std::string lift_for_sync(const std::string& path);

}  // namespace reknit
