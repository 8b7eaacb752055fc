#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/source.h"
#include "source/table/database.h"
#include "source/table/query.h"

namespace reknit::tables {

// What a table's rows are read for.
struct TableUse {
  MappedFields fields;
  // The fields that tell a row's owner. Empty if no fields do, as without a `sync` block.
  std::vector<std::string> owner_fields;
  bool replaces_owners = true;  // So an owner must be read whole or not at all.
  bool needs_order = false;     // Even between rows of different owners.
  bool hides_keys = false;      // No position may show one.
  std::uint64_t mapping = 0;    // The resource's fingerprint.
  TimeRange range;
  Warn warn;
  std::optional<std::uint64_t> most_rows;
};

// The statement that is run for a connector: only the mapped columns, in order where that matters,
// and with all rows of each owner that the window touches.
struct ReadPlan {
  Sql select;
  std::vector<Column> fields;  // For the first cells of each row, under the mapping's names.
  std::string origin;
  std::optional<std::size_t> key_cell;  // Holds the row's position, if it has an integer key.
};

// Throws a `source` error if the table lacks a column that the mapping cannot do without.
ReadPlan plan_read(Database& database, const TableConnector& table, const Window& window,
                   const TableUse& use);

}  // namespace reknit::tables
