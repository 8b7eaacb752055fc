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

}  // namespace reknit::tables
