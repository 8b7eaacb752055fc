#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/expression.h"
#include "core/iso_time.h"

namespace reknit {

// In MySQL and SQLite it stands for the connection's own database.
inline constexpr std::string_view default_schema = "public";

struct TableName {
  std::string schema{default_schema};
  std::string name;
  bool has_own_schema = false;  // Otherwise its connection may name another.
};

struct Join {
  TableName table;
  std::string alias;
  std::string type;     // LEFT, INNER, RIGHT or FULL.
  std::string on_self;  // A column of the base table, or `alias.column` of an earlier join.
  std::string on_other;
};

struct SelectItem {
  enum class Kind : std::uint8_t { all_columns, column, sql };

  Kind kind = Kind::all_columns;
  std::string alias;  // Of a join. Empty for the base table.
  std::string text;   // The column, or the SQL.
  std::string name;   // What the record calls it, if not the column's own name.
};

struct TimeFilter {
  std::string column;  // Empty if there is no time filter.
  std::optional<IsoTime> start;
  std::optional<IsoTime> end;
  bool includes_start = true;
  bool includes_end = false;
  std::optional<Filter> not_equals;
  bool has_cursor = false;
  std::chrono::microseconds overlap{};
};

// One SELECT. A `view` is resolved into the same parts as the connector's own keys.
struct TableConnector {
  TableName table;
  std::string base_alias;  // Empty if the query needs none.
  std::vector<Join> joins;
  std::vector<SelectItem> select;  // At least one.
  std::vector<Filter> view_filters;
  TimeFilter time;
  std::vector<Filter> filters;
};

}  // namespace reknit
