#pragma once

#include <memory>
#include <vector>

#include "manifest/document.h"
#include "reknit/options.h"
#include "source/source.h"

namespace reknit {

class Scratch;

struct Input {
  std::size_t resource = 0;  // Its place in the manifest, from 0.
  std::unique_ptr<Source> source;
  const Connector* connector = nullptr;  // Null for files and records that the run names.
};

inline bool is_table(const Input& input) {
  return input.connector != nullptr &&
         std::holds_alternative<TableConnector>(input.connector->spec);
}

bool has_given_records(const RunOptions& run, const std::string& resource);
// The files that the run names for a resource. They are read as the resource's own would be.
std::vector<std::string> files_in_place_of(const RunOptions& run, const std::string& resource);
FileOptions file_options_for(const ManifestDocument& manifest, const Resource& resource);

void check_resource_name(const ManifestDocument& manifest, const std::string& name);

// The resources that the run reads. Refuses, before anything is read, a run that cannot work.
std::vector<std::size_t> choose_resources(const ManifestDocument& manifest, const RunOptions& run);

// In source order. Refuses a connector that has no connection before it opens any.
std::vector<Input> open_inputs(const ManifestDocument& manifest, const RunOptions& run,
                               const std::vector<std::size_t>& resources, Scratch& scratch,
                               const Warn& warn);

}  // namespace reknit
