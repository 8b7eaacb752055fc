#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/value.h"

struct sqlite3;
struct sqlite3_stmt;

namespace reknit::sqlite {

class Database {
 public:
  explicit Database(std::string path);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  void execute(const std::string& sql);
  // Returns false instead of throwing.
  bool try_execute(const std::string& sql);
  bool is_in_transaction() const;
  bool has_table(std::string_view name);
  std::uint64_t changed_rows() const;

  [[noreturn]] void fail() const;

 private:
  friend class Statement;

  std::string path_;
  sqlite3* handle_ = nullptr;
};

// Rolls back unless it is committed.
class Transaction {
 public:
  explicit Transaction(Database& database);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  Database& database_;
  bool is_nested_;
  bool is_open_ = true;
};

class Statement {
 public:
  Statement(Database& database, const std::string& sql);
  ~Statement();
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;

  // Places count from 1. Text is not copied, and must last until the statement has run.
  // A list must already be in `text` as JSON.
  void bind(int place, const Value& value);
  Statement& bind(int place, std::string_view text);
  Statement& bind(int place, std::uint64_t number);
  Statement& bind_blob(int place, std::string_view bytes);

  // Whether there is another row. After the last, it is ready to run again.
  bool step();
  // Runs it to its first row at most. Returns whether it gave a row or changed one.
  bool run();

  // Columns count from 0.
  void read(int column, Value& value) const;
  std::string text(int column) const;
  std::uint64_t number(int column) const;

 private:
  Database& database_;
  sqlite3_stmt* handle_ = nullptr;
};

std::string sql_name(std::string_view name);

}  // namespace reknit::sqlite
