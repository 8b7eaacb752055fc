#include "core/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include "core/lists.h"
#include "core/text.h"
#include "reknit/error.h"

namespace reknit {
namespace {

constexpr auto absent = std::string_view::npos;
constexpr std::string_view default_prefix = "REKNIT_CONNECTION";

std::string environment(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  return value == nullptr ? "" : value;
}

bool fits(const Connection& connection, const ConnectionKind& kind) {
  if (connection.url().empty()) {
    return !kind.address_setting.empty() &&
           !connection.setting(std::string(kind.address_setting)).empty();
  }
  return is_among(scheme_of(connection.url()), kind.schemes);
}

// What the config lacks may be in the environment, even the URL.
Connection completed(const std::string& proxy, ConnectionConfig config) {
  if (config.url.empty()) {
    config.url = proxy.empty() ? environment(std::string(default_prefix))
                               : Connection(proxy, config).setting("url");
  }
  config.url = std::string(trim(config.url));
  return {proxy, std::move(config)};
}

ConnectionUrl::Host split_host(std::string_view text, const Connection& connection) {
  const std::size_t colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  const std::string_view port = colon == absent ? "" : text.substr(colon + 1);
  std::uint16_t number = 0;
  const auto [stop, failure] = std::from_chars(port.data(), port.data() + port.size(), number);
  if (colon != absent && (failure != std::errc() || stop != port.data() + port.size())) {
    connection.refuse("has no usable host and port in its URL",
                      "write them as in localhost:5432 or [::1]:5432, after any user:password@");
  }
  return {std::string(text.substr(0, colon)), std::string(port)};
}

}  // namespace

std::string variable_for(const std::string& proxy, const std::string& setting) {
  return Connection(proxy, {}).variable_for(setting);
}

void Connections::add(std::string proxy, ConnectionConfig config) {
  entries_.push_back({std::move(proxy), std::move(config)});
}

std::string Connection::setting(const std::string& key) const {
  const auto found = config_.settings.find(key);
  return found != config_.settings.end() ? found->second : environment(variable_for(key));
}

std::string Connection::variable_for(std::string_view key) const {
  std::string variable = fmt::format("{}_{}", proxy_.empty() ? default_prefix : proxy_, key);
  for (char& letter : variable) {
    const auto byte = static_cast<unsigned char>(letter);
    letter = std::isalnum(byte) != 0 ? static_cast<char>(std::toupper(byte)) : '_';
  }
  return variable;
}

std::string Connection::label() const {
  return proxy_.empty() ? "the default connection" : fmt::format("the connection '{}'", proxy_);
}

void Connection::refuse(const std::string& problem, const std::string& hint) const {
  throw Error(ErrorKind::manifest, fmt::format("{} {}", label(), problem), hint);
}

std::optional<Connection> find_connection(const Connections& given, const std::string& proxy,
                                          const ConnectionKind& kind) {
  const auto& entries = given.entries();
  for (const std::string& name : {proxy, std::string()}) {
    for (std::size_t index = entries.size(); index-- > 0;) {
      if (entries[index].proxy != name) continue;
      Connection connection = completed(name, entries[index].config);
      if (fits(connection, kind)) return connection;
      if (!name.empty()) {
        connection.refuse("has no URL of the kind that its connector needs",
                          fmt::format("write it as in {}", kind.example));
      }
    }
    if (Connection connection = completed(name, {}); fits(connection, kind)) return connection;
    // The default connection may be another database than the one that the variable meant.
    if (Connection named = completed(name, {}); !name.empty() && !named.url().empty()) {
      named.refuse(fmt::format("has no URL of the kind that its connector needs in {}",
                               named.variable_for("url")),
                   fmt::format("write it as in {}", kind.example));
    }
  }
  return std::nullopt;
}

std::string scheme_of(std::string_view url) {
  const std::size_t colon = url.find(':');
  return colon == absent ? "" : to_lower_ascii(url.substr(0, colon));
}

std::string percent_decoded(std::string_view text, const Connection& of) {
  const std::optional<std::string> decoded = percent_decoded(text);
  if (!decoded) of.refuse("has a % without two hex digits after it in its URL", "write % as %25");
  return *decoded;
}

ConnectionUrl split_url(const Connection& connection) {
  ConnectionUrl url{.scheme = scheme_of(connection.url())};
  std::string_view rest = std::string_view(connection.url()).substr(url.scheme.size());
  if (!rest.starts_with("://"))
    connection.refuse("has no :// in its URL", "put it after the scheme");
  rest.remove_prefix(3);

  if (const std::size_t at = rest.rfind('@'); at != absent) {
    std::string_view login = rest.substr(0, at);
    // Either the password holds this character or the path holds an @. A wrong guess would send
    // the password to another host.
    if (login.find_first_of("/?") != absent) {
      connection.refuse("has a / or ? before the last @ of its URL",
                        "write / as %2F, ? as %3F and @ as %40, or put the password in " +
                            connection.variable_for("password"));
    }
    url.password = percent_decoded(cut_from(login, ':'), connection);
    url.user = percent_decoded(login, connection);
    rest.remove_prefix(at + 1);
  }
  if (url.user.empty()) url.user = connection.setting("username");
  if (url.password.empty()) url.password = connection.setting("password");

  url.query = cut_from(rest, '?');
  url.path = rest.substr(std::min(rest.find('/'), rest.size()));
  rest.remove_suffix(url.path.size());
  while (!rest.empty()) {
    const std::string_view others = cut_from(rest, ',');
    url.hosts.push_back(split_host(rest, connection));
    rest = others;
  }
  return url;
}

std::string ConnectionUrl::printable() const {
  std::string text = scheme + "://";
  for (const Host& host : hosts) {
    if (&host != &hosts.front()) text += ',';
    text += host.port.empty() ? host.name : host.name + ":" + host.port;
  }
  return text + path;
}

}  // namespace reknit
