#include "source/api/endpoint.h"

#include <fmt/core.h>

#include <utility>

#include "core/api_connector.h"
#include "core/text.h"

namespace reknit {
namespace {

std::string setting_or(const Connection& connection, const std::string& key,
                       const char* otherwise) {
  const std::string value(trim(connection.setting(key)));
  return value.empty() ? otherwise : value;
}

void read_token(const Connection& connection, bool is_bearer, ApiEndpoint& endpoint) {
  const std::string token = setting_or(connection, "token", "");
  const std::string prefix = setting_or(connection, "prefix", is_bearer ? "Bearer" : "");
  if (token.empty()) connection.refuse("has no token", "set " + connection.variable_for("token"));
  endpoint.login = ApiEndpoint::Login::header;
  endpoint.name = setting_or(connection, "header_name", "Authorization");
  endpoint.secret = prefix.empty() ? token : prefix + " " + token;
  if (!is_fit_header(endpoint.name, endpoint.secret)) {
    connection.refuse("has a token, prefix or header name that cannot be sent in a header",
                      "look for a line break in it, or a space or colon in the name");
  }
}

}  // namespace

ApiEndpoint endpoint_of(const Connection& connection) {
  const std::string address =
      connection.url().empty() ? setting_or(connection, "base_url", "") : connection.url();
  const ConnectionUrl url = split_url(connection.at(address));
  const std::optional<Url> base = Url().resolve(url.printable() + "?" + url.query);
  if (!base || url.hosts.size() != 1) {
    connection.refuse("has no usable URL for an API", "write it as in https://api.example.com/v1");
  }
  ApiEndpoint endpoint{.base = *base};
  endpoint.query = std::exchange(endpoint.base.query, {});
  while (endpoint.base.path.ends_with('/')) endpoint.base.path.pop_back();

  // The default connection's `password` may be that of a database, so it is sent only on request.
  const bool has_own_login = address.find('@') != std::string::npos;
  const bool has_token = !connection.setting("token").empty();
  const std::string type = to_lower_ascii(setting_or(connection, "auth_type",
                                                     has_token       ? "bearer"
                                                     : has_own_login ? "basic"
                                                                     : ""));
  if (type == "bearer" || type == "api_key") {
    read_token(connection, type == "bearer", endpoint);
  } else if (type == "basic" || type == "digest") {
    if (url.user.empty() && url.password.empty()) {
      connection.refuse("has no user",
                        fmt::format("set {} and {}", connection.variable_for("username"),
                                    connection.variable_for("password")));
    }
    endpoint.login = type == "basic" ? ApiEndpoint::Login::basic : ApiEndpoint::Login::digest;
    endpoint.name = url.user;
    endpoint.secret = url.password;
  } else if (!type.empty()) {
    connection.refuse("has an unknown auth_type", "use bearer, api_key, basic or digest");
  }
  return endpoint;
}

}  // namespace reknit
