#pragma once

#include <string>
#include <vector>

#include "core/table_connector.h"
#include "reknit/options.h"
#include "source/table/sql.h"

// Writes a table connector as SQL.
namespace reknit::tables {

// One side of a time window.
struct Bound {
  std::string column;
  std::string_view comparison;  // As in ">=".
  Value value;
  bool has_zone = false;
  bool admits_null = false;
};

Bound bound_at(const std::string& column, std::string_view comparison, const IsoTime& time);

// Which of a connector's rows a run reads, beyond its filters.
struct Window {
  std::vector<Bound> declared;
  const Filter* not_equals = nullptr;
  std::vector<Bound> of_run;

  bool is_open() const { return declared.empty() && not_equals == nullptr && of_run.empty(); }
};

// Throws a `manifest` error for a range that is not in ISO 8601.
Window window_of(const TableConnector& table, const TimeRange& range);
// Says the same of a range that no connector takes.
void check_range(const TimeRange& range);

// Appends the connector's SELECT, with `more` after its own items.
void write_query(Sql& sql, const TableConnector& table, const Window& window,
                 const std::vector<SelectItem>& more = {});
// Appends a SELECT of the greatest value in the window of the column that the time filter names.
void write_latest(Sql& sql, const TableConnector& table, const Window& window);

// The connector's SELECT with its values written in.
std::string shown_query(const TableConnector& table, const TimeRange& range);

}  // namespace reknit::tables
