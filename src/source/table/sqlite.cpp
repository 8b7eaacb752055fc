#include <fmt/core.h>
#include <sqlite3.h>

#include <array>
#include <filesystem>

#include "core/text.h"
#include "reknit/error.h"
#include "source/table/database.h"

namespace reknit::tables {
namespace {

constexpr int lock_wait_ms = 60'000;

// A declared type is only a word, and any value may stand under it. The first match counts.
ColumnType type_of(const char* declared) {
  using enum ColumnType;
  static constexpr auto by_part =
      std::to_array<std::pair<std::string_view, ColumnType>>({{"int", integer},
                                                              {"bool", boolean},
                                                              {"json", json},
                                                              {"datetime", datetime},
                                                              {"timestamp", datetime},
                                                              {"date", date},
                                                              {"uuid", uuid},
                                                              {"blob", binary},
                                                              {"real", real},
                                                              {"floa", real},
                                                              {"doub", real},
                                                              {"dec", decimal},
                                                              {"num", decimal}});
  const std::string word = to_lower_ascii(declared == nullptr ? "" : declared);
  for (const auto& [part, type] : by_part) {
    if (word.find(part) != std::string::npos) return type;
  }
  return text;
}

class SqliteFile final : public Database {
 public:
  explicit SqliteFile(std::string path) : path_(std::move(path)) {
    sqlite3* opened = nullptr;
    // As an absolute path, no name is special to SQLite.
    const int status = sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &opened,
                                       SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    if (status != SQLITE_OK) {
      throw Error(ErrorKind::source,
                  fmt::format("cannot open {}: {}", path_, sqlite3_errstr(status)),
                  "the path starts at the working directory");
    }
    sqlite3_busy_timeout(opened, lock_wait_ms);
  }

  SqlDialect dialect() const override { return SqlDialect::sqlite; }

  void take_snapshot(const std::vector<TableName>& /*tables*/) override {
    check(sqlite3_exec(connection_.get(), "BEGIN; SELECT count(*) FROM sqlite_master", nullptr,
                       nullptr, nullptr));
  }

  std::vector<Column> describe(const Sql& select) override {
    start(select);
    std::vector<Column> columns;
    columns.reserve(sqlite3_column_count(statement()));
    for (int at = 0; at < sqlite3_column_count(statement()); ++at) {
      columns.push_back({sqlite3_column_name(statement(), at),
                         type_of(sqlite3_column_decltype(statement(), at))});
    }
    return columns;
  }

  void start(const Sql& select) override {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), select.text().c_str(), -1, &prepared, nullptr));
    statement_.reset(prepared);
    int place = 0;
    for (const Value& value : select.parameters()) {
      ++place;
      if (value.kind == ValueKind::real) {
        check(sqlite3_bind_double(prepared, place, value.real));
      } else if (value.kind == ValueKind::integer || value.kind == ValueKind::boolean) {
        check(sqlite3_bind_int64(prepared, place, value.integer));
      } else {
        check(sqlite3_bind_text64(prepared, place, value.text.data(), value.text.size(),
                                  SQLITE_TRANSIENT, SQLITE_UTF8));
      }
    }
  }

  std::unique_ptr<Rows> fetch() override {
    const int columns = sqlite3_column_count(statement());
    auto rows = std::make_unique<PackedRows>(columns);
    while (statement_ && !rows->is_full()) {
      const int status = sqlite3_step(statement());
      if (status == SQLITE_DONE) {
        statement_.reset();
      } else {
        check(status == SQLITE_ROW ? SQLITE_OK : status);
        for (int at = 0; at < columns; ++at) rows->add(cell(at));
      }
    }
    return rows->count == 0 ? nullptr : std::move(rows);
  }

  Sql question(CatalogQuestion question, const TableName& about) const override {
    Sql sql(dialect());
    switch (question) {
      case CatalogQuestion::tables:
        // Virtual tables are left out, and so are the shadow tables that hold their data.
        return sql << "SELECT name, type = 'view' FROM pragma_table_list WHERE type IN ('table', "
                      "'view') "
                      "AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY 1";
      case CatalogQuestion::columns:
        sql << "SELECT name, type, NOT (`notnull` OR pk) FROM pragma_table_xinfo(";
        return sql.text_value(about.name) << ") WHERE hidden != 1 ORDER BY cid";
      case CatalogQuestion::unique_keys:
        sql << "SELECT list.name, part.name FROM pragma_index_list(";
        return sql.text_value(about.name)
               << ") list, pragma_index_info(list.name) part "
                  "WHERE list.`unique` AND NOT list.partial ORDER BY 1, part.seqno";
      default:
        sql << "SELECT -1, name, NULL, NULL, NULL, pk FROM pragma_table_info(";
        sql.text_value(about.name)
            << ") WHERE pk > 0 UNION ALL SELECT id, `from`, NULL, "
               "(SELECT name FROM sqlite_master WHERE name = `table` COLLATE NOCASE), "
               "coalesce((SELECT name FROM pragma_table_info(`table`) "
               "WHERE CASE WHEN `to` IS NULL THEN pk = seq + 1 ELSE name = `to` COLLATE NOCASE END)"
               ", `to`), seq FROM pragma_foreign_key_list(";
        return sql.text_value(about.name)
               << ") WHERE `table` COLLATE NOCASE IN (SELECT name FROM sqlite_master) "
                  "ORDER BY 1, 6";
    }
  }

 private:
  sqlite3_stmt* statement() const { return statement_.get(); }

  Cell cell(int at) const {
    const auto bytes = [&](const void* data) {
      return std::string_view(static_cast<const char*>(data),
                              static_cast<std::size_t>(sqlite3_column_bytes(statement(), at)));
    };
    switch (sqlite3_column_type(statement(), at)) {
      case SQLITE_INTEGER:
        return {.kind = Cell::Kind::integer, .integer = sqlite3_column_int64(statement(), at)};
      case SQLITE_FLOAT:
        return {.kind = Cell::Kind::real, .real = sqlite3_column_double(statement(), at)};
      case SQLITE_TEXT:
        return {Cell::Kind::text, bytes(sqlite3_column_text(statement(), at))};
      case SQLITE_BLOB:
        return {Cell::Kind::bytes, bytes(sqlite3_column_blob(statement(), at))};
      default:
        return {};
    }
  }

  void check(int status) const {
    if (status == SQLITE_OK) return;
    throw Error(ErrorKind::source, fmt::format("{}: {}", path_, sqlite3_errmsg(connection_.get())),
                std::string(status == SQLITE_ERROR ? check_query_hint : try_again_hint));
  }

  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement_{nullptr, sqlite3_finalize};
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const std::string& path) {
  return std::make_unique<SqliteFile>(path);
}

}  // namespace reknit::tables
