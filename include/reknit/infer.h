#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reknit/options.h"

namespace reknit {

struct InferOptions {
  // Where the manifest will be kept. It names the graph, and the paths in the text start there.
  std::string manifest_path = "manifest.yaml";
  std::vector<std::string> schemas;  // Of a database. Empty for `public`, or the connection's own.
  std::size_t memory_limit_bytes = std::size_t{128} << 20;  // For sorting the keys of files.
  Observer* observer = nullptr;
};

// What one table, or one kind of file, becomes.
struct InferredResource {
  std::string name;
  std::optional<std::uint64_t> records;  // Those of a database are not counted.
  std::string vertex;                    // Empty if each record is an edge.
  std::vector<std::string> key;          // Empty if only their content tells records apart.
  std::vector<std::string> edges;        // As in "Album -[HAS_ARTIST]-> Artist".
};

// What a run of the manifest must be told of a database.
struct InferredConnection {
  std::string proxy;              // Empty for the default connection.
  std::string url;                // As it was given, less any password.
  std::string password_variable;  // Where the run will look for it. Empty if the URL had none.
};

struct InferredManifest {
  std::string text;     // YAML. It holds no address, no credential and no value of a record.
  std::string summary;  // As in "3 vertex types, 2 edge types, 4 resources".
  std::vector<InferredResource> resources;
  std::vector<InferredConnection> connections;
};

// Drafts a manifest, and leaves it to the caller to write it. Each source is a database's URL, a
// SQLite file, a file of records or a folder of those. Throws a `manifest` error for what is no
// source, and a `source` error for one that cannot be read or holds nothing.
InferredManifest infer_manifest(const std::vector<std::string>& sources,
                                const InferOptions& options = {});

}  // namespace reknit
