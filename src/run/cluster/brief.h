#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/chunk.h"
#include "run/binding.h"
#include "run/cluster/cluster.h"
#include "source/table/rows.h"

namespace reknit::cluster {

// What executors know of a share. It holds no credential.
struct Reading {
  Share::Way way = Share::Way::frame;
  std::size_t resource = 0;  // These two are places in the manifest.
  std::size_t connector = 0;
  std::string origin;

  std::vector<std::string> null_values;  // Of a frame.
  std::optional<char> decimal;
  std::vector<tables::Column> columns;  // Of a table.
  std::optional<std::size_t> key_cell;
};

// All that executors need of the ledger, the target and the run.
struct Brief {
  std::string catalog;  // Packed, and bound to the manifest.
  TargetLimits limits;
  bool is_sync = false;
  bool prunes = false;
  std::vector<Reading> readings;
  std::vector<std::string> hidden_vertices;  // Sorted.
  std::vector<std::string> unfit_edges;      // Those that records name and the target refuses.

  std::string pack_for(const ManifestDocument& manifest) const;
};

struct Assignment {
  Brief brief;
  ManifestDocument manifest;
  Binding binding;
};

}  // namespace reknit::cluster
