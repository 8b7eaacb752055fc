#pragma once

#include <cstdint>
#include <string>

#include "core/connection.h"
#include "source/api/url.h"

namespace reknit {

// Where an API is, and how to log in to it. Only `base` is fit to print.
struct ApiEndpoint {
  enum class Login : std::uint8_t { none, header, basic, digest };

  Url base;
  std::string query;  // Of the connection's URL. It may hold a key, so it counts as a credential.
  Login login = Login::none;
  std::string name;  // The header's, or the user's.
  std::string secret;
};

// Throws a `manifest` error if the connection's settings do not fit together.
ApiEndpoint endpoint_of(const Connection& connection);

}  // namespace reknit
