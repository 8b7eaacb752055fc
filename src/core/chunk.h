#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/schema.h"

// What the ledger hands to a target.
namespace reknit {

enum class Operation : std::uint8_t {
  create_vertices,   // None of them exists.
  merge_vertices,    // Creates each that is missing, and patches it.
  remove_vertices,   // With any edges that they still have. One that is missing is no error.
  release_vertices,  // Removes each that has no edge, no other label and nothing but its key.
  create_edges,      // The ledger has not written them. Their ends exist.
  merge_edges,       // Creates each that is missing, and patches it. Their ends exist.
  remove_edges,      // One that is missing is no error.
};

inline bool is_on_edges(Operation operation) {
  return operation >= Operation::create_edges;
}

struct Row {
  // Packed values: a vertex's key; or an edge's source key, target key and identity properties,
  // of which the last may be null.
  std::string_view key;
  // Packed properties other than those of the key. A null removes its property, and a property
  // that is not named is left alone.
  std::string_view patch;
};

// Rows of one type, each for another element.
struct Batch {
  Operation operation{};
  std::uint16_t type = 0;
  std::vector<Row> rows;

  VertexTypeId vertex_type() const { return VertexTypeId{type}; }
  EdgeTypeId edge_type() const { return EdgeTypeId{type}; }
};

// Part of an epoch. Its batches apply in order.
using Chunk = std::vector<Batch>;

// How far a target has followed a ledger. It counts rows, so a chunk can be cut anywhere.
struct Checkpoint {
  std::string ledger;  // The ledger's id. Empty if the target has no checkpoint.
  std::uint64_t epoch = 0;
  std::uint64_t rows = 0;  // Of that epoch.

  bool operator==(const Checkpoint&) const = default;
};

// What a target can take. A value outside these makes its record invalid.
struct TargetLimits {
  std::size_t chunk_rows = 10'000;
  std::size_t chunk_bytes = std::size_t{4} << 20;
  std::size_t stretch = 1;       // How many times larger a chunk may be, to keep an epoch whole.
  std::size_t epoch_chunks = 2;  // How many chunks' worth of events may be gathered into an epoch.
  std::size_t key_bytes = std::numeric_limits<std::size_t>::max();    // One vertex's, packed.
  std::size_t value_bytes = std::numeric_limits<std::size_t>::max();  // One element's, packed.
  bool holds_nul_in_text = true;
  bool holds_null_in_lists = true;
  bool holds_nested_lists = true;
  bool holds_mixed_lists = true;
  bool holds_blank_keys = true;  // Text of nothing but ASCII white space and U+0001.
};

}  // namespace reknit
