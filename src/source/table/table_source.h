#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/connection.h"
#include "source/source.h"
#include "source/table/read_plan.h"

namespace reknit::tables {

class Snapshot;

// The databases of one run. All tables that are read over one connection come from one snapshot,
// which is taken when the first of them is read and let go after the last.
class Databases {
 public:
  // Connects to nothing yet. All sources are opened before any is read.
  std::unique_ptr<Source> open(const TableConnector& table, const Connection& connection,
                               TableUse use);

 private:
  std::map<std::string, std::shared_ptr<Snapshot>> by_login_;
};

// A table's source before its first block. It lasts as long as the source.
struct OpenTable {
  const Connection& connection;
  Database& database;  // In the run's snapshot.
  const ReadPlan& plan;
};

// Connects, if the source reads a PostgreSQL table with no window and no cursor.
std::optional<OpenTable> open_whole_postgres_table(Source& source);

// Rows that the plan's statement gave, numbered from 1 unless they have a key.
std::unique_ptr<Block> block_of_rows(std::shared_ptr<const ReadPlan> plan,
                                     std::unique_ptr<Rows> rows);

}  // namespace reknit::tables
