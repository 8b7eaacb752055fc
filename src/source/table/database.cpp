#include "source/table/database.h"

#include <algorithm>
#include <filesystem>

#include "core/text.h"

namespace reknit::tables {
namespace {

constexpr auto absent = std::string_view::npos;

std::string sqlite_path(const Connection& connection) {
  std::string_view path = std::string_view(connection.url()).substr(std::size("sqlite:") - 1);
  if (path.starts_with("//")) path.remove_prefix(2);
  if (path.empty()) connection.refuse("names no file", "write it as in sqlite:shop.db");
  return std::string(path);
}

}  // namespace

const ConnectionKind database_connections = {
    .schemes = {"postgresql", "postgres", "mysql", "mariadb", "sqlite"},
    .example = "postgresql://USER@HOST/DATABASE"};

std::vector<std::vector<std::string>> Database::ask(const Sql& select) {
  std::vector<std::vector<std::string>> answer;
  std::vector<Cell> cells;
  start(select);
  while (const std::unique_ptr<Rows> rows = fetch()) {
    while (rows->next(cells)) {
      std::vector<std::string>& row = answer.emplace_back();
      for (const Cell& cell : cells) row.push_back(cell.to_text());
    }
  }
  return answer;
}

std::unique_ptr<Database> open_database(const Connection& connection) {
  const std::string scheme = scheme_of(connection.url());
  if (scheme == "sqlite") return open_sqlite(sqlite_path(connection));
  return scheme.starts_with("postgres") ? open_postgres(connection) : open_mysql(connection);
}

std::string database_identity(const Connection& connection) {
  if (scheme_of(connection.url()) == "sqlite") {
    return std::filesystem::absolute(sqlite_path(connection)).lexically_normal();
  }
  const ConnectionUrl url = split_url(connection);
  std::string identity = url.printable();
  for (const auto& [key, value] : options_of(url, connection)) {
    for (const char* locating : {"host", "hostaddr", "port", "dbname", "service", "socket"}) {
      if (key == locating) identity.append(" ").append(value);
    }
  }
  return identity;
}

std::vector<std::pair<std::string, std::string>> options_of(const ConnectionUrl& url,
                                                            const Connection& connection) {
  std::vector<std::pair<std::string, std::string>> options;
  for (std::string_view rest = url.query; !rest.empty();) {
    const std::string_view option = rest.substr(0, rest.find('&'));
    rest.remove_prefix(std::min(option.size() + 1, rest.size()));
    const std::size_t equals = option.find('=');
    if (equals == absent) {
      connection.refuse("has an option with no value in its URL", "write ?NAME=VALUE&NAME=VALUE");
    }
    options.emplace_back(percent_decoded(option.substr(0, equals), connection),
                         percent_decoded(option.substr(equals + 1), connection));
  }
  return options;
}

std::string fit_to_print(std::string_view message, std::string_view state,
                         const std::string& user) {
  message = message.substr(0, message.find('\n'));
  if (state.starts_with("22")) message = message.substr(0, message.find_first_of(":\"'"));
  std::string text(trim(message));
  for (const std::string_view word : {"user ", "role "}) {
    for (const char quote : {'"', '\''}) {
      const std::string named = std::string(word) + quote + user + quote;
      for (std::size_t at = text.find(named); at != absent; at = text.find(named, at + 1)) {
        text.replace(at + word.size() + 1, user.size(), "...");
      }
    }
  }
  return text;
}

}  // namespace reknit::tables
