#include "source/table/postgres_link.h"

#include <fmt/core.h>

#include "reknit/error.h"
#include "source/table/database.h"

namespace reknit::tables {
namespace {

// libpq's own complaints about a URL quote it, so they are never shown.
std::string checked_url(const ConnectionUrl& url, const Connection& connection) {
  std::string text = url.printable() + (url.query.empty() ? "" : "?" + url.query);
  PQconninfoOption* options = PQconninfoParse(text.c_str(), nullptr);
  if (options == nullptr) {
    connection.refuse("has a URL that libpq cannot read",
                      "its options are libpq's, as in ?sslmode=verify-full&connect_timeout=10");
  }
  PQconninfoFree(options);
  return text;
}

std::string_view error_field(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text == nullptr ? "" : text;
}

}  // namespace

std::string_view sql_state_of(const PGresult* result) {
  return error_field(result, PG_DIAG_SQLSTATE);
}

PostgresLink::PostgresLink(const Connection& connection, Purpose purpose) {
  const ConnectionUrl url = split_url(connection);
  address_ = url.printable();
  // Of a setting that is given twice the later counts, and an empty one does not count.
  std::vector<std::pair<std::string, std::string>> settings = {
      {"fallback_application_name", "reknit"},
      {"connect_timeout", "30"},
      {"keepalives_idle", "30"},
      {"keepalives_interval", "10"},
      {"keepalives_count", "6"},
      {"dbname", checked_url(url, connection)},
      {"user", url.user},
      {"password", url.password},
      {"client_encoding", "UTF8"},
      {"replication", purpose == Purpose::replication ? "database" : "false"}};
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  keys.push_back(nullptr);
  values.push_back(nullptr);
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1));
  if (!connection_) throw std::bad_alloc();
  if (PQstatus(server()) != CONNECTION_OK) {
    throw Error(ErrorKind::source,
                fmt::format("cannot connect to {}: {}", address_, complaint(nullptr)),
                fmt::format("check {}; its password may be in {}", connection.label(),
                            connection.variable_for("password")));
  }
  PQsetNoticeProcessor(server(), [](void*, const char*) {}, nullptr);
}

std::string PostgresLink::literal(std::string_view text) const {
  const std::unique_ptr<char, decltype(&PQfreemem)> quoted(
      PQescapeLiteral(server(), text.data(), text.size()), PQfreemem);
  if (!quoted) fail(nullptr);
  return quoted.get();
}

PostgresResult PostgresLink::expect(PGresult* given, ExecStatusType status) const {
  PostgresResult result(given, PQclear);
  if (PQresultStatus(given) != status) fail(given);
  return result;
}

std::string PostgresLink::complaint(const PGresult* result) const {
  const std::string_view message = error_field(result, PG_DIAG_MESSAGE_PRIMARY);
  const char* user = PQuser(server());
  return fit_to_print(message.empty() ? PQerrorMessage(server()) : message, sql_state_of(result),
                      user == nullptr ? "" : user);
}

void PostgresLink::fail(const PGresult* result, std::string_view hint) const {
  const std::string_view state = sql_state_of(result).substr(0, 2);
  const bool is_about_query = state == "42" || state == "22" || state == "3F";
  if (hint.empty()) hint = is_about_query ? check_query_hint : try_again_hint;
  throw Error(ErrorKind::source, fmt::format("{}: {}", address_, complaint(result)),
              std::string(hint));
}

}  // namespace reknit::tables
