#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "source/events/event_source.h"
#include "source/table/database.h"

// What PostgreSQL's catalog says of the tables that are to be followed.
namespace reknit::events::postgres {

// What a mapping asks of a table.
struct WantedTable {
  TableName name;
  bool may_be_missing = false;      // Only a resource's name suggests it.
  std::vector<std::string> fields;  // Empty for all.
  // For each resource, those that tell a row's owner. Empty if any may.
  std::vector<std::vector<std::string>> keys;
  bool shares_resource = false;  // With another table, whose rows a truncate must spare.
};

struct TableColumn {
  std::string name;
  std::string type;  // Its id and modifier.

  bool operator==(const TableColumn&) const = default;
};

struct FollowedTable {
  std::size_t wanted = 0;  // Its place among those that were asked for.
  std::uint32_t id = 0;
  TableName name;
  std::vector<TableColumn> columns;  // Those that are mapped.
  std::vector<std::string> numbers;  // Of those. One that is dropped and added gets another.
  bool has_unique_keys = true;       // An index lets no two rows have one owner.
  bool is_owned = false;             // By the user, who may then publish it.
};

struct Survey {
  std::vector<FollowedTable> tables;
  std::vector<std::string> problems;        // Each says what to change.
  Marks partitions;                         // By id, the file that holds each.
  std::set<std::string> unused_partitions;  // Those that never had a row.

  // Differs once a mapped column is added, dropped or given another type.
  std::uint64_t shapes() const;
  // False once a partition is truncated, dropped, detached or attached with rows, which the log
  // does not tell.
  bool has_same_partitions(const std::vector<Mark>& known) const;
};

Survey survey(tables::Database& database, const std::vector<WantedTable>& wanted);
// Those of the columns that the mapping reads.
std::vector<TableColumn> mapped_among(std::vector<TableColumn> columns, const WantedTable& wanted);
std::string publishing_statement(const std::string& publication, const Survey& survey);

}  // namespace reknit::events::postgres
