#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reknit/connections.h"

namespace reknit {

// How one kind of connector tells its connections from those of other kinds.
struct ConnectionKind {
  std::vector<std::string_view> schemes;
  // A setting that may stand in place of the URL, such as "bootstrap_servers".
  std::string_view address_setting;
  std::string_view example;
};

// The connection that a connector has been given. Messages may hold label() and nothing else.
class Connection {
 public:
  Connection(std::string proxy, ConnectionConfig config)
      : proxy_(std::move(proxy)), config_(std::move(config)) {}

  // Empty if the address is in the kind's `address_setting`.
  const std::string& url() const { return config_.url; }
  // The same with this URL, which the `address_setting` gave.
  Connection at(std::string address) const {
    return {proxy_, {std::move(address), config_.settings}};
  }
  const auto& settings() const { return config_.settings; }
  // As given, or else from the environment. Empty if neither has it.
  std::string setting(const std::string& key) const;
  // As in "MY_DB_PASSWORD".
  std::string variable_for(std::string_view key) const;
  // As in "the connection 'erp'".
  std::string label() const;
  // Throws a `manifest` error: "the connection 'erp' " and then the problem.
  [[noreturn]] void refuse(const std::string& problem, const std::string& hint) const;

 private:
  std::string proxy_;
  ConnectionConfig config_;
};

// The first of: the one given for the proxy, the proxy's in the environment, the default one given
// for this kind, and the default one in the environment.
std::optional<Connection> find_connection(const Connections& given, const std::string& proxy,
                                          const ConnectionKind& kind);

// scheme://[user[:password]@]hosts[/path][?query]
struct ConnectionUrl {
  struct Host {
    std::string name;  // An IPv6 address keeps its brackets.
    std::string port;  // Digits, or empty.
  };

  std::string scheme;  // In lower case.
  // Decoded. Where the URL has none, they are the connection's "username" and "password".
  std::string user;
  std::string password;
  std::vector<Host> hosts;
  std::string path;  // As written, with its first slash.
  std::string query;

  // With neither the login nor the query, so that it is fit to print.
  std::string printable() const;
};

// Refuses a URL that could be split in more than one way, and quotes none of it.
ConnectionUrl split_url(const Connection& connection);
std::string scheme_of(std::string_view url);
// Refuses a % without two hex digits after it.
std::string percent_decoded(std::string_view text, const Connection& of);

}  // namespace reknit
