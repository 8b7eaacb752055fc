#pragma once

#include <memory>
#include <string>
#include <vector>

namespace reknit {

struct ManifestDocument;

// A manifest that has been read and checked. Cheap to copy.
class Manifest {
 public:
  // These throw one `manifest` error that lists every mistake with its line and column.
  static Manifest read(const std::string& path);
  // The connectors' `sub_path` starts at `source_folder`. The ledger stays beside the manifest.
  static Manifest read(const std::string& path, const std::string& source_folder);
  // `path` names the text in messages, and relative paths start at its folder.
  static Manifest parse(const std::string& text, const std::string& path = "manifest.yaml");
  // The file's text with `sync_hash` added to every owned type.
  static std::string lift_for_sync(const std::string& path);

  const std::string& name() const;
  // As in "3 vertex types, 2 edge types, 1 resource".
  std::string summary() const;
  // What is allowed and probably not meant.
  const std::vector<std::string>& warnings() const;
  // What some runs will refuse.
  std::vector<std::string> obstacles() const;

  const ManifestDocument& document() const { return *document_; }

 private:
  explicit Manifest(ManifestDocument document);

  std::shared_ptr<const ManifestDocument> document_;
};

}  // namespace reknit
