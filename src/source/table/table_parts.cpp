#include "source/table/table_parts.h"

#include <fmt/core.h>

#include <algorithm>

#include "source/table/postgres_link.h"

namespace reknit::tables {
namespace {

// format() spells a value as COPY does, which a cast to text does not.
std::string as_copied(std::size_t cell) {
  return fmt::format(R"(CASE WHEN num_nulls(c{0}) = 1 THEN E'\\N' ELSE replace(replace(replace()"
                     R"(format('%s', c{0}), E'\\', E'\\\\'), E'\n', E'\\n'), E'\t', E'\\t') END)",
                     cell);
}

std::vector<std::string> ask_row(Database& database, const std::string& select) {
  Sql sql(database.dialect());
  return database.ask(sql << select).at(0);
}

std::vector<std::string> ranges_between(std::int64_t least, std::int64_t most, unsigned parts) {
  const std::uint64_t width = static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least);
  const std::uint64_t count = std::clamp<std::uint64_t>(width, 1, std::max(parts, 1U));
  std::vector<std::string> conditions;
  std::string from = "TRUE";
  for (std::uint64_t part = 1; part < count; ++part) {
    const auto bound =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(least) + width / count * part);
    conditions.push_back(fmt::format("{} AND place < {}", from, bound));
    from = fmt::format("place >= {}", bound);
  }
  conditions.push_back(from);
  return conditions;
}

}  // namespace

std::optional<TableParts> cut_into_parts(const OpenTable& table, unsigned most_parts) {
  const ReadPlan& plan = table.plan;
  const std::size_t cells = std::max(plan.fields.size(), plan.key_cell ? *plan.key_cell + 1 : 0);
  if (!plan.select.parameters().empty() || cells == 0) return std::nullopt;
  std::string names = "c0";
  std::string line = as_copied(0);
  for (std::size_t cell = 1; cell < cells; ++cell) {
    names += fmt::format(", c{}", cell);
    line += R"( || E'\t' || )" + as_copied(cell);
  }
  const std::string rows = fmt::format("({}) reknit_cells({})", plan.select.text(), names);
  const std::string key = plan.key_cell ? fmt::format("c{}", *plan.key_cell) : "0";

  TableParts parts{
      .preamble = fmt::format("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION "
                              "SNAPSHOT '{}'; {}",
                              ask_row(table.database, "SELECT pg_export_snapshot()").at(0),
                              pinned_settings),
      .select = fmt::format("SELECT {} AS line, {} AS place FROM {}", line, key, rows),
      .conditions = {"TRUE"}};
  if (!plan.key_cell) return parts;
  // An outer join may give rows with no key, which are in no range.
  const auto found =
      ask_row(table.database,
              fmt::format("SELECT min({0}), max({0}), count(*) - count({0}) FROM {1}", key, rows));
  if (!found.at(0).empty() && found.at(2) == "0")
    parts.conditions = ranges_between(std::stoll(found[0]), std::stoll(found[1]), most_parts);
  return parts;
}

}  // namespace reknit::tables
