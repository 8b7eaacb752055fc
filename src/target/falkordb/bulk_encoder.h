#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/chunk.h"
#include "core/value.h"
#include "target/cypher/columns.h"
#include "target/falkordb/node_ids.h"

namespace reknit::falkordb {

// Nodes of one label or edges of one relation, as GRAPH.BULK takes them: the name, the names of
// the properties, and then for each row an edge's two node ids and a value for each property.
struct BulkTable {
  bool has_edges = false;
  std::size_t rows = 0;
  std::string bytes;
};

BulkTable checkpoint_table(const Checkpoint& checkpoint);

// Encodes the rows of a new graph, which must reach the server in this order. GRAPH.BULK checks
// nothing, so this takes only rows that a statement would store in just the same way.
class BulkEncoder {
 public:
  BulkEncoder(const Schema& schema, std::size_t id_bytes) : schema_(schema), ids_(id_bytes) {}

  // Takes leading rows, up to one that it cannot or until the table is large. If it takes none,
  // no later row may be offered.
  BulkTable encode(const Batch& batch, cypher::Rows rows);

 private:
  bool put_vertex(std::string& out, VertexTypeId type, const Row& row);
  bool put_edge(std::string& out, const EdgeType& type, Row row);
  bool has_distinct_key(VertexTypeId type, std::string_view key);
  bool put_values(std::string& out, const Row& row);

  const Schema& schema_;
  NodeIds ids_;
  // For each field of each vertex type's key, a bit for each kind of value that it has had.
  std::vector<std::vector<unsigned>> key_kinds_{schema_.vertices.size()};
  std::vector<PropertyId> columns_;  // Of the table at hand, after those of the key.
  Value value_;
};

}  // namespace reknit::falkordb
