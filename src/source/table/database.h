#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/connection.h"
#include "source/table/rows.h"
#include "source/table/sql.h"

namespace reknit::tables {

// Statements about the catalog. All three databases answer them in the same columns.
enum class CatalogQuestion : std::uint8_t {
  tables,   // Of a schema: name, 1 for a view and else 0.
  columns,  // Of a table: name, type, 1 if it may be null and else 0.
  // Of a table, each key's columns in order: the key's name, the column, and for a foreign key the
  // schema, the table and the column that it refers to.
  keys,
  // Of a table, the same for each unique index that covers all rows: its name, and the column,
  // which is empty for an expression.
  unique_keys,
};

// One connection, which only reads. Used by one thread at a time, for one statement at a time.
// Each failure is a `source` error that holds no credential.
class Database {
 public:
  virtual ~Database() = default;

  virtual SqlDialect dialect() const = 0;
  // Comes first. All statements after it see one moment. It is told the tables that will be read.
  virtual void take_snapshot(const std::vector<TableName>& tables) = 0;

  // The columns that the statement would give.
  virtual std::vector<Column> describe(const Sql& select) = 0;
  virtual void start(const Sql& select) = 0;
  // The next rows of the statement. Null only once the server has said that there are no more.
  virtual std::unique_ptr<Rows> fetch() = 0;

  virtual Sql question(CatalogQuestion question, const TableName& about) const = 0;

  // All rows of a small result, as text. Null is empty.
  std::vector<std::vector<std::string>> ask(const Sql& select);
};

extern const ConnectionKind database_connections;

// Each of these refuses a URL that cannot be used with a `manifest` error.
std::unique_ptr<Database> open_database(const Connection& connection);
// Tells one database from another, with no credential. It connects to nothing.
std::string database_identity(const Connection& connection);

// For the three drivers.

std::unique_ptr<Database> open_postgres(const Connection& connection);
std::unique_ptr<Database> open_mysql(const Connection& connection);
std::unique_ptr<Database> open_sqlite(const std::string& path);

// The options of a URL's query, decoded.
std::vector<std::pair<std::string, std::string>> options_of(const ConnectionUrl& url,
                                                            const Connection& connection);

// A server's message on one line, without the user's name. One about bad data, which SQLSTATE
// class 22 tells, ends where it would quote the value.
std::string fit_to_print(std::string_view message, std::string_view state, const std::string& user);

inline constexpr std::string_view try_again_hint = "nothing was written; run the command again";
inline constexpr std::string_view check_query_hint =
    "check the connector; `reknit check --show-queries` prints what it asks for";

}  // namespace reknit::tables
