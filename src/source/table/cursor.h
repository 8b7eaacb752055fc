#pragma once

#include <optional>
#include <string>

#include "source/table/database.h"
#include "source/table/query.h"

namespace reknit::tables {

// The window that `cursor: true` moves from run to run. Its position is the latest stamp that a
// run's snapshot held, in the column's own time.
class TimeCursor {
 public:
  TimeCursor(const TableConnector& table, std::string database)
      : table_(table), database_(std::move(database)) {}

  // Nothing if all must be read, as when the position is one in another database.
  std::optional<Bound> bound_from(const std::string& position) const;
  std::string position_now(Database& database) const;

 private:
  // Empty if there is none.
  std::string latest(Database& database, const Window& window) const;
  [[noreturn]] void refuse(std::string_view problem, const std::string& hint) const;

  const TableConnector& table_;
  std::string database_;
};

}  // namespace reknit::tables
