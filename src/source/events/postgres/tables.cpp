#include "source/events/postgres/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/archive.h"
#include "core/hash.h"
#include "source/text/column_names.h"

namespace reknit::events::postgres {
namespace {

using tables::Sql;
using Answer = std::vector<std::vector<std::string>>;

constexpr auto dialect = tables::SqlDialect::postgres;

std::string sql_name_of(const TableName& table) {
  return Sql(dialect).table(table).text();
}

std::set<std::string> names_matching(const std::vector<std::string>& fields,
                                     const std::vector<std::string>& columns) {
  std::set<std::string> names;
  for (const auto& places : ColumnMatcher(fields).match(columns)) {
    for (const std::size_t place : places) names.insert(columns[place]);
  }
  return names;
}

bool holds_all(const std::set<std::string>& names, const std::set<std::string>& others) {
  return std::includes(names.begin(), names.end(), others.begin(), others.end());
}

class Surveyor {
 public:
  explicit Surveyor(tables::Database& database) : database_(database) {}

  void check_server() {
    const Answer answer = database_.ask(Sql(dialect) << "SELECT current_setting('wal_level')");
    if (const std::string& level = answer.at(0).at(0); level != "logical") {
      complain(
          "wal_level is '{}': run ALTER SYSTEM SET wal_level = logical, and restart the server",
          level);
    }
    // Amazon RDS has a role in the place of the attribute.
    Sql rights(dialect);
    rights << "SELECT 1 FROM pg_catalog.pg_roles WHERE (rolname = current_user AND (rolsuper OR "
              "rolreplication)) OR (rolname = 'rds_replication' AND pg_has_role(oid, 'member'))";
    if (database_.ask(rights).empty())
      complain("the user has no right to replicate: run ALTER ROLE name WITH REPLICATION");
  }

  void add(const WantedTable& wanted, std::size_t place) {
    Sql sql(dialect);
    sql << "SELECT c.oid, nspname, relname, relkind::text || relpersistence::text, "
           "has_table_privilege(c.oid, 'SELECT')::int, pg_has_role(relowner, 'USAGE')::int, "
           "(relkind = 'r' AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = "
           "c.oid))::int FROM pg_catalog.pg_class c "
           "JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
           "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND lower(nspname) = lower(";
    (sql.text_value(wanted.name.schema) << ") AND lower(relname) = lower(")
            .text_value(wanted.name.name)
        << ") ORDER BY nspname <> ";
    (sql.text_value(wanted.name.schema) << ", relname <> ").text_value(wanted.name.name);
    const Answer found = database_.ask(sql);
    if (found.empty()) {
      if (wanted.may_be_missing) return;
      return complain("there is no table {}: correct its name, or leave it out with --resource",
                      sql_name_of(wanted.name));
    }
    const std::vector<std::string>& row = found.front();
    FollowedTable table{.wanted = place,
                        .id = static_cast<std::uint32_t>(std::stoul(row.at(0))),
                        .name = {row.at(1), row.at(2)},
                        .is_owned = row.at(5) == "1"};
    const std::string name = sql_name_of(table.name);
    if (row.at(3) != "rp" && row.at(3) != "pp") {
      return complain(
          "{} is a view, or is foreign or unlogged, so no log has its changes: map "
          "logged tables, or leave it out with --resource",
          name);
    }
    if (row.at(4) != "1")
      complain("the user may not read {0}: run GRANT SELECT ON {0} TO name", name);
    if (row.at(6) == "1")
      complain("other tables inherit from {}, and their changes are not its own: map those", name);
    const std::vector<std::string> columns = read_columns(table, wanted);
    check_identity(table, wanted, columns);
    table.has_unique_keys = has_unique_keys(table, wanted, columns);
    if (row.at(3) == "pp") read_partitions(table);
    survey.tables.push_back(std::move(table));
  }

  Survey survey;

 private:
  template <typename... Values>
  void complain(fmt::format_string<Values...> text, Values&&... values) {
    survey.problems.push_back(fmt::format(text, std::forward<Values>(values)...));
  }

  // Returns the names of all.
  std::vector<std::string> read_columns(FollowedTable& table, const WantedTable& wanted) {
    Sql sql(dialect);
    sql << "SELECT attname, atttypid || ' ' || atttypmod, (attgenerated <> '')::int, attnum "
           "FROM pg_catalog.pg_attribute WHERE attnum > 0 AND NOT attisdropped AND attrelid = "
        << std::to_string(table.id) << " ORDER BY attnum";
    std::vector<std::string> names;
    std::vector<TableColumn> generated;
    std::map<std::string, std::string> numbers;
    for (const auto& row : database_.ask(sql)) {
      names.push_back(row.at(0));
      numbers[row.at(0)] = row.at(3);
      (row.at(2) == "1" ? generated : table.columns).push_back({row.at(0), row.at(1)});
    }
    table.columns = mapped_among(std::move(table.columns), wanted);
    for (const TableColumn& column : table.columns) table.numbers.push_back(numbers[column.name]);
    for (const TableColumn& column : mapped_among(std::move(generated), wanted)) {
      complain("the column '{}' of {} is generated, so no log has it: derive it in the manifest",
               column.name, sql_name_of(table.name));
    }
    return names;
  }

  void read_partitions(const FollowedTable& table) {
    Sql sql(dialect);
    sql << "SELECT oid, relfilenode, (relfilenode = oid AND pg_relation_size(oid) = 0)::int "
           "FROM pg_catalog.pg_class WHERE oid IN (SELECT relid FROM pg_partition_tree("
        << std::to_string(table.id) << ") WHERE isleaf)";
    for (const auto& row : database_.ask(sql)) {
      survey.partitions[row.at(0)] = std::stoul(row.at(1));
      if (row.at(2) == "1") survey.unused_partitions.insert(row.at(0));
    }
  }

  bool has_unique_keys(const FollowedTable& table, const WantedTable& wanted,
                       const std::vector<std::string>& columns) {
    Sql sql(dialect);
    sql << "SELECT indexrelid, attname FROM pg_catalog.pg_index JOIN pg_catalog.pg_attribute ON "
           "attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]) "
           "WHERE indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL AND "
           "indrelid = "
        << std::to_string(table.id);
    std::map<std::string, std::set<std::string>> indexes;
    for (const auto& row : database_.ask(sql)) indexes[row.at(0)].insert(row.at(1));
    return std::all_of(wanted.keys.begin(), wanted.keys.end(), [&](const auto& fields) {
      const std::set<std::string> key = names_matching(fields.empty() ? columns : fields, columns);
      return std::any_of(indexes.begin(), indexes.end(),
                         [&](const auto& index) { return holds_all(key, index.second); });
    });
  }

  // Of a partitioned table, each partition logs the old rows by its own setting.
  void check_identity(const FollowedTable& table, const WantedTable& wanted,
                      const std::vector<std::string>& columns) {
    const std::string id = std::to_string(table.id);
    Sql sql(dialect);
    sql << "SELECT c.oid::regclass, attname FROM pg_catalog.pg_class c "
           "LEFT JOIN pg_catalog.pg_index ON indrelid = c.oid AND indimmediate AND indisvalid AND "
           "CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END "
           "LEFT JOIN pg_catalog.pg_attribute ON attrelid = c.oid "
           "AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]) "
           "WHERE relreplident <> 'f' AND (c.oid = "
        << id << " OR c.oid IN (SELECT relid FROM pg_partition_tree(" << id << ") WHERE isleaf))";
    std::map<std::string, std::set<std::string>> identities;
    for (const auto& row : database_.ask(sql)) identities[row.at(0)].insert(row.at(1));
    for (const auto& entry : identities) {
      const auto is_held = [&](const std::vector<std::string>& fields) {
        return !fields.empty() && holds_all(entry.second, names_matching(fields, columns));
      };
      if (!entry.second.contains("") &&
          std::all_of(wanted.keys.begin(), wanted.keys.end(), is_held))
        continue;
      complain(
          "the replica identity of {0} does not hold the key that owns its rows: run ALTER TABLE "
          "{0} REPLICA IDENTITY FULL, or use a primary key that is not deferrable as the sync key",
          entry.first);
    }
  }

  tables::Database& database_;
};

}  // namespace

std::string publishing_statement(const std::string& publication, const Survey& survey) {
  Sql sql(dialect);
  (sql << "CREATE PUBLICATION ").name(publication) << " FOR TABLE ";
  for (const FollowedTable& table : survey.tables)
    (sql << (&table == survey.tables.data() ? "" : ", ")).table(table.name);
  return (sql << " WITH (publish_via_partition_root = true)").text();
}

std::vector<TableColumn> mapped_among(std::vector<TableColumn> columns, const WantedTable& wanted) {
  if (wanted.fields.empty()) return columns;
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const TableColumn& column : columns) names.push_back(column.name);
  const std::set<std::string> mapped = names_matching(wanted.fields, names);
  std::erase_if(columns, [&](const TableColumn& column) { return !mapped.contains(column.name); });
  return columns;
}

std::uint64_t Survey::shapes() const {
  Packer packer;
  for (const FollowedTable& table : tables) {
    packer(table.id, table.name.schema, table.name.name, table.numbers);
    for (const TableColumn& column : table.columns) packer(column.name, column.type);
  }
  return hash_of(packer.bytes);
}

bool Survey::has_same_partitions(const std::vector<Mark>& known) const {
  const Marks before = by_name(known);
  Marks now = partitions;
  std::erase_if(now, [&](const auto& partition) {
    return !before.contains(partition.first) && unused_partitions.contains(partition.first);
  });
  return now == before;
}

Survey survey(tables::Database& database, const std::vector<WantedTable>& wanted) {
  Surveyor surveyor(database);
  surveyor.check_server();
  for (std::size_t place = 0; place < wanted.size(); ++place) surveyor.add(wanted[place], place);
  if (surveyor.survey.tables.empty() && surveyor.survey.problems.empty()) {
    surveyor.survey.problems.emplace_back(
        "no table has the name of a resource: give each resource a table connector");
  }
  return std::move(surveyor.survey);
}

}  // namespace reknit::events::postgres
