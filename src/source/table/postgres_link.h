#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>
#include <string_view>

#include "core/connection.h"

namespace reknit::tables {

using PostgresResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

// Values come as text, so nothing that shapes it is left to the server's or the user's settings.
inline constexpr std::string_view pinned_settings =
    "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET IntervalStyle = 'iso_8601';"
    "SET bytea_output = 'hex'; SET extra_float_digits = 3;";

// A connection through libpq. Each failure is a `source` error that holds no credential.
class PostgresLink {
 public:
  enum class Purpose { queries, replication };

  PostgresLink(const Connection& connection, Purpose purpose);

  PGconn* server() const { return connection_.get(); }
  const std::string& address() const { return address_; }

  // For the statements that take no parameters.
  std::string literal(std::string_view text) const;
  PostgresResult expect(PGresult* given, ExecStatusType status = PGRES_COMMAND_OK) const;
  // For a null result, it tells what went wrong with the connection.
  [[noreturn]] void fail(const PGresult* result, std::string_view hint = {}) const;

 private:
  std::string complaint(const PGresult* result) const;

  std::string address_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
};

std::string_view sql_state_of(const PGresult* result);

}  // namespace reknit::tables
