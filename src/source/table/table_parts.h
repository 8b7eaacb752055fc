#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/table/table_source.h"

namespace reknit::tables {

// How other connections read a table's rows side by side, in the snapshot of the run's own.
struct TableParts {
  std::string preamble;  // What each connection runs first.
  // Its column `line` has each row as COPY would write it, without the line's end.
  std::string select;
  std::vector<std::string> conditions;  // On that statement, for each part in the rows' order.
};

// A table with no integer key is one part. Nothing if its statement binds values.
std::optional<TableParts> cut_into_parts(const OpenTable& table, unsigned most_parts);

}  // namespace reknit::tables
