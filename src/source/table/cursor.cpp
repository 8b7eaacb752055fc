#include "source/table/cursor.h"

#include <fmt/core.h>

#include <charconv>

#include "core/archive.h"
#include "reknit/error.h"

namespace reknit::tables {
namespace {

std::optional<std::int64_t> read_count(const std::string& text) {
  std::int64_t count = 0;
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (failure != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return count;
}

}  // namespace

// The window starts at the stamp itself, since another row with that stamp may have come since.
// A row with no stamp could be new, so it is always read.
std::optional<Bound> TimeCursor::bound_from(const std::string& position) const {
  std::string scope;
  std::string stamp;
  Unpacker{position}(scope, stamp);
  if (scope != scope_) return std::nullopt;
  const TimeFilter& filter = table_.time;
  std::optional<Bound> bound;
  if (const std::optional<std::int64_t> count = read_count(stamp)) {
    bound = {filter.column, ">=", {.kind = ValueKind::integer, .integer = *count}};
  } else if (const std::optional<IsoTime> time = read_iso_time(stamp)) {
    if (const auto start = time->plus(-filter.overlap))
      bound = bound_at(filter.column, ">=", *start);
  }
  if (bound) bound->admits_null = true;
  return bound;
}

std::string TimeCursor::position_now(Database& database) const {
  Window window = window_of(table_, {});
  Sql probe(database.dialect());
  write_latest(probe, table_, window);
  const Column column = database.describe(probe).at(0);
  const bool is_time = column.type == ColumnType::date || column.type == ColumnType::datetime ||
                       column.type == ColumnType::instant;
  // Any column of SQLite may hold a time.
  if (database.dialect() != SqlDialect::sqlite &&
      (column.is_array || (!is_time && column.type != ColumnType::integer))) {
    refuse("is neither a time nor an integer", "name a column that grows with each change");
  }

  std::string stamp = latest(database, window);
  const std::optional<IsoTime> time = read_iso_time(stamp);
  const IsoTime now{std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()),
                    /*has_time=*/true};
  if (read_count(stamp)) {
    if (table_.time.overlap.count() > 0) {
      refuse("holds numbers, which tell no unit for 'overlap'",
             "remove 'overlap', or name a column of times");
    }
  } else if (!stamp.empty() && (!time || time->at > now.at)) {
    // One row stamped in 2099 must not hide all that change until then.
    window.of_run.push_back(bound_at(table_.time.column, "<=", now));
    stamp = latest(database, window);
  }
  return pack(scope_, stamp);
}

std::string TimeCursor::stamp_in(const std::string& position) {
  std::string scope;
  std::string stamp;
  if (!position.empty()) Unpacker{position}(scope, stamp);
  return stamp;
}

std::string TimeCursor::latest(Database& database, const Window& window) const {
  Sql sql(database.dialect());
  write_latest(sql, table_, window);
  const auto rows = database.ask(sql);
  return rows.empty() ? "" : rows[0].at(0);
}

void TimeCursor::refuse(std::string_view problem, const std::string& hint) const {
  throw Error(ErrorKind::source,
              fmt::format("{}: the cursor's column '{}' {}", table_.table.name, table_.time.column,
                          problem),
              hint);
}

}  // namespace reknit::tables
