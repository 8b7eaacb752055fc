#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace reknit {

enum class ServerScheme : std::uint8_t {
  bolt,   // Neo4j: this very server.
  neo4j,  // Neo4j: whichever server of its cluster leads.
  falkordb,
};

enum class TlsMode : std::uint8_t {
  off,
  verified,    // +s
  unverified,  // +ssc: any certificate will do.
};

struct Endpoint {
  std::string host;  // An IPv6 address has no brackets.
  std::uint16_t port = 0;

  // As in "db:7687" or "[::1]:7687".
  std::string text() const;
  bool operator==(const Endpoint&) const = default;
};

struct ServerAddress {
  ServerScheme scheme{};
  TlsMode tls = TlsMode::off;
  Endpoint endpoint;
  std::string user;      // Empty for the server's default user.
  std::string password;  // Empty for none.
  std::string database;  // Or graph. Empty for a Neo4j user's home database.
  // The longest that the server may stay silent.
  std::chrono::milliseconds timeout = std::chrono::minutes(5);

  // A URL of the graph, with no user, password or option.
  std::string printable() const;
};

// Reads "host", "host:port" or "[v6]:port".
std::optional<Endpoint> parse_endpoint(std::string_view text, std::uint16_t default_port);

// Whether the URL has a scheme of Neo4j or FalkorDB, whatever follows it.
bool is_server_url(std::string_view url);

// Reads scheme://[user[:password]@]host[:port][/database][?timeout=SECONDS]. With no password
// there, takes REKNIT_TARGET_PASSWORD. Throws a `manifest` error that quotes none of the URL.
ServerAddress parse_server_address(std::string_view url, std::string_view default_database = {});

}  // namespace reknit
