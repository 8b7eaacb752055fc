#include "target/sqlite/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "core/hash.h"
#include "target/target.h"

namespace reknit::sqlite {
namespace {

constexpr int busy_timeout_ms = 5000;

}  // namespace

Database::Database(std::string path) : path_(std::move(path)) {
  // A relative path such as ":memory:" or "file:x" would mean something else to SQLite.
  const std::string file = path_.starts_with('/') ? path_ : "./" + path_;
  if (sqlite3_open_v2(file.c_str(), &handle_,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                      nullptr) != SQLITE_OK) {
    sqlite3_close(handle_);
    throw Error(ErrorKind::target, "cannot open " + path_,
                "check that its folder exists and that you may write there");
  }
  sqlite3_busy_timeout(handle_, busy_timeout_ms);
  // Otherwise a quoted name that is no column silently becomes text.
  sqlite3_db_config(handle_, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
}

Database::~Database() {
  sqlite3_close_v2(handle_);
}

void Database::fail() const {
  const std::string message = fmt::format("{}: {}", path_, sqlite3_errmsg(handle_));
  switch (sqlite3_errcode(handle_)) {
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
      throw ContentRefused(message);
    case SQLITE_BUSY:
      throw Error(ErrorKind::transient, message, "another program is writing to it");
    default:
      throw Error(ErrorKind::target, message);
  }
}

bool Database::try_execute(const std::string& sql) {
  return sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK;
}

void Database::execute(const std::string& sql) {
  if (!try_execute(sql)) fail();
}

bool Database::is_in_transaction() const {
  return sqlite3_get_autocommit(handle_) == 0;
}

bool Database::has_table(std::string_view name) {
  return Statement(*this,
                   "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE")
      .bind(1, name)
      .run();
}

std::uint64_t Database::changed_rows() const {
  return sqlite3_changes(handle_);
}

Transaction::Transaction(Database& database)
    : database_(database), is_nested_(database.is_in_transaction()) {
  database_.execute(is_nested_ ? "SAVEPOINT part" : "BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  if (is_open_ && database_.is_in_transaction())
    database_.try_execute(is_nested_ ? "ROLLBACK TO part; RELEASE part" : "ROLLBACK");
}

void Transaction::commit() {
  database_.execute(is_nested_ ? "RELEASE part" : "COMMIT");
  is_open_ = false;
}

Statement::Statement(Database& database, const std::string& sql) : database_(database) {
  if (sqlite3_prepare_v2(database.handle_, sql.c_str(), -1, &handle_, nullptr) != SQLITE_OK) {
    database.fail();
  }
}

Statement::~Statement() {
  sqlite3_finalize(handle_);
}

void Statement::bind(int place, const Value& value) {
  switch (value.kind) {
    case ValueKind::null:
      sqlite3_bind_null(handle_, place);
      break;
    case ValueKind::boolean:
    case ValueKind::integer:
      sqlite3_bind_int64(handle_, place, value.integer);
      break;
    case ValueKind::real:
      sqlite3_bind_double(handle_, place, value.real);
      break;
    case ValueKind::time:
    case ValueKind::text:
    case ValueKind::list:
      bind(place, value.text);
      break;
  }
}

Statement& Statement::bind(int place, std::string_view text) {
  const char* bytes = text.empty() ? "" : text.data();
  if (sqlite3_bind_text64(handle_, place, bytes, text.size(), SQLITE_STATIC, SQLITE_UTF8) ==
      SQLITE_TOOBIG) {
    database_.fail();
  }
  return *this;
}

Statement& Statement::bind(int place, std::uint64_t number) {
  sqlite3_bind_int64(handle_, place, static_cast<sqlite3_int64>(number));
  return *this;
}

Statement& Statement::bind_blob(int place, std::string_view bytes) {
  sqlite3_bind_blob64(handle_, place, bytes.data(), bytes.size(), SQLITE_STATIC);
  return *this;
}

bool Statement::step() {
  if (sqlite3_step(handle_) == SQLITE_ROW) return true;
  if (sqlite3_reset(handle_) != SQLITE_OK) database_.fail();
  return false;
}

bool Statement::run() {
  if (!step()) return sqlite3_stmt_readonly(handle_) == 0 && database_.changed_rows() > 0;
  sqlite3_reset(handle_);
  return true;
}

void Statement::read(int column, Value& value) const {
  switch (sqlite3_column_type(handle_, column)) {
    case SQLITE_NULL:
      value.kind = ValueKind::null;
      break;
    case SQLITE_INTEGER:
      value.kind = ValueKind::integer;
      value.integer = sqlite3_column_int64(handle_, column);
      break;
    case SQLITE_FLOAT:
      value.kind = ValueKind::real;
      value.real = sqlite3_column_double(handle_, column);
      break;
    case SQLITE_BLOB:
      value.kind = ValueKind::text;
      value.text = to_hex(text(column));
      break;
    default:
      value.kind = ValueKind::text;
      value.text = text(column);
  }
}

std::string Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_, column));
  return bytes == nullptr ? std::string()
                          : std::string(bytes, sqlite3_column_bytes(handle_, column));
}

std::uint64_t Statement::number(int column) const {
  return sqlite3_column_int64(handle_, column);
}

std::string sql_name(std::string_view name) {
  std::string sql = "\"";
  for (const char letter : name) sql.append(letter == '"' ? 2 : 1, letter);
  return sql + '"';
}

}  // namespace reknit::sqlite
