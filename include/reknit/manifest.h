#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reknit/options.h"

namespace reknit {

struct ManifestDocument;

struct ConnectorInfo {
  std::string name;  // May be empty.
  std::string hash;  // Of all that decides what it reads.
  std::string kind;  // As in "file" or "table".
  std::vector<std::string> resources;
  std::string proxy;       // The name of its connection. Empty for the default one.
  std::string definition;  // Its fields as a YAML mapping, with its template's.
  bool is_patched = false;

  std::string definition_json() const;
};

// A manifest that has been read and checked. Cheap to copy, and a copy is not patched with it.
class Manifest {
 public:
  // These throw one `manifest` error that lists every mistake with its line and column.
  static Manifest read(const std::string& path);
  // The connectors' `sub_path` starts at `source_folder`. The ledger stays beside the manifest.
  static Manifest read(const std::string& path, const std::string& source_folder);
  // `path` names the text in messages, and relative paths start at its folder.
  static Manifest parse(const std::string& text, const std::string& path = "manifest.yaml");
  // For the other blocks without a `schema`. They are checked as far as they can be alone, and
  // the result is good only for its connectors.
  static Manifest parse_without_schema(const std::string& text, const std::string& path);
  // The same for one connector of a kind, such as "table", which need not find its `parent`.
  static Manifest parse_connector(const std::string& text, const std::string& kind,
                                  const std::string& path);
  // The file's text with `sync_hash` added to every owned type.
  static std::string lift_for_sync(const std::string& path);

  const std::string& name() const;
  // Its `target_namespace`, or else its name.
  const std::string& graph_name() const;
  // As in "3 vertex types, 2 edge types, 1 resource".
  std::string summary() const;
  // What is allowed and probably not meant.
  const std::vector<std::string>& warnings() const;
  // What some runs will refuse.
  std::vector<std::string> obstacles() const;

  std::vector<ConnectorInfo> connectors() const;
  std::vector<ConnectorInfo> connectors_for(const std::string& resource) const;
  std::optional<ConnectorInfo> find_connector(const std::string& name_or_hash) const;
  // What the connector reads. For a table that is its SELECT with the values written in, where a
  // run binds them. Throws a `manifest` error if there is no such connector.
  std::string build_query(const std::string& name_or_hash, const TimeRange& range = {}) const;

  // These change the manifest in memory. One that throws a `manifest` error has changed nothing.
  //
  // The text is YAML or JSON: one patch, or a list to apply in order. A patch has `connector`, a
  // name or a hash, and fields that replace that connector's whole. `path` names it in messages.
  void patch(const std::string& text, const std::string& path = "patch.yaml");
  void patch_from(const std::string& path);
  // The new connector, a mapping as in a manifest, inherits the resources and the connection of
  // the old one, and its name if it has none.
  void replace_connector(const std::string& name_or_hash, const std::string& definition);
  // Adding one that is there already changes nothing, but for its `resource_name`.
  void add_connector(const std::string& definition);
  void bind_resource(const std::string& resource, const std::string& name_or_hash);

  const ManifestDocument& document() const { return *document_; }

 private:
  explicit Manifest(ManifestDocument document);

  std::shared_ptr<const ManifestDocument> document_;
};

}  // namespace reknit
