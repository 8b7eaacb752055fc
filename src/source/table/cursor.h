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
  // A position holds only within one `scope`: one database, read under one mapping.
  TimeCursor(const TableConnector& table, std::string scope)
      : table_(table), scope_(std::move(scope)) {}

  // Nothing if all must be read.
  std::optional<Bound> bound_from(const std::string& position) const;
  std::string position_now(Database& database) const;
  static std::string stamp_in(const std::string& position);

 private:
  // Empty if there is none.
  std::string latest(Database& database, const Window& window) const;
  [[noreturn]] void refuse(std::string_view problem, const std::string& hint) const;

  const TableConnector& table_;
  std::string scope_;
};

}  // namespace reknit::tables
