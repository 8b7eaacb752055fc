#include "target/address.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/text.h"
#include "reknit/error.h"

namespace reknit {
namespace {

constexpr auto absent = std::string_view::npos;
constexpr std::array<std::string_view, 3> scheme_names = {"bolt", "neo4j", "falkordb"};
constexpr std::array<std::string_view, 3> tls_suffixes = {"", "+s", "+ssc"};
constexpr std::uint16_t bolt_port = 7687;
constexpr std::uint16_t redis_port = 6379;
constexpr double longest_timeout_seconds = 86'400;

// A mistake can put the password in any part of a URL, so no part is ever quoted.
[[noreturn]] void refuse(const std::string& problem, const std::string& hint) {
  throw Error(ErrorKind::manifest, "the target's URL " + problem, hint);
}

std::string decoded_part(std::string_view text) {
  const std::optional<std::string> decoded = percent_decoded(text);
  if (!decoded) refuse("has a % without two hex digits after it", "write % as %25");
  return *decoded;
}

bool read_scheme(std::string_view url, ServerAddress& address) {
  const std::string given = to_lower_ascii(url.substr(0, url.find(':')));
  for (std::size_t scheme = 0; scheme < scheme_names.size(); ++scheme) {
    for (std::size_t tls = 0; tls < tls_suffixes.size(); ++tls) {
      if (given != fmt::format("{}{}", scheme_names[scheme], tls_suffixes[tls])) continue;
      address.scheme = static_cast<ServerScheme>(scheme);
      address.tls = static_cast<TlsMode>(tls);
      return true;
    }
  }
  return false;
}

void read_login(std::string_view login, ServerAddress& address) {
  // Either the password holds this character or the path holds an @. A wrong guess would send
  // the password to another host.
  if (login.find_first_of("/?") != absent) {
    refuse("has a / or ? before its last @",
           "write / as %2F, ? as %3F and @ as %40, or put the password in REKNIT_TARGET_PASSWORD");
  }
  address.password = decoded_part(cut_from(login, ':'));
  address.user = decoded_part(login);
}

void read_options(std::string_view options, ServerAddress& address) {
  if (options.empty()) return;
  const std::string_view value = cut_from(options, '=');
  double seconds = 0;
  const bool is_usable = options == "timeout" && read_number(value, seconds) && seconds > 0 &&
                         seconds <= longest_timeout_seconds;
  if (!is_usable) {
    refuse("has an option that cannot be used",
           "the one option is ?timeout=SECONDS, above 0 and at most 86400");
  }
  address.timeout =
      std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

}  // namespace

std::string Endpoint::text() const {
  return host.find(':') == absent ? fmt::format("{}:{}", host, port)
                                  : fmt::format("[{}]:{}", host, port);
}

std::string ServerAddress::printable() const {
  return fmt::format("{}{}://{}{}{}", scheme_names.at(static_cast<std::size_t>(scheme)),
                     tls_suffixes.at(static_cast<std::size_t>(tls)), endpoint.text(),
                     database.empty() ? "" : "/", percent_encoded(database));
}

std::optional<Endpoint> parse_endpoint(std::string_view text, std::uint16_t default_port) {
  const bool is_bracketed = text.starts_with('[');
  const std::size_t host_end = std::min(text.find(is_bracketed ? ']' : ':'), text.size());
  if (is_bracketed && host_end == text.size()) return std::nullopt;
  const std::string_view host =
      is_bracketed ? text.substr(1, host_end - 1) : text.substr(0, host_end);
  const std::string_view rest = text.substr(host_end + (is_bracketed ? 1 : 0));

  Endpoint endpoint{to_lower_ascii(host), default_port};
  const auto is_allowed = [](char letter) { return is_plain_in_url(letter) || letter == ':'; };
  if (host.empty() || !std::all_of(host.begin(), host.end(), is_allowed)) return std::nullopt;
  if (rest.empty()) return endpoint;
  if (rest[0] != ':' || !read_number(rest.substr(1), endpoint.port) || endpoint.port == 0) {
    return std::nullopt;
  }
  return endpoint;
}

bool is_server_url(std::string_view url) {
  ServerAddress address;
  return read_scheme(trim(url), address);
}

ServerAddress parse_server_address(std::string_view url, std::string_view default_database) {
  ServerAddress address;
  url = trim(url);
  std::string_view rest = cut_from(url, ':');
  if (!read_scheme(url, address) || !rest.starts_with("//")) {
    refuse(
        "does not start with a known scheme",
        "start it with bolt://, neo4j:// or falkordb://, with +s or +ssc before the colon for TLS");
  }
  rest.remove_prefix(2);
  const bool is_falkordb = address.scheme == ServerScheme::falkordb;

  if (const std::size_t at = rest.rfind('@'); at != absent) {
    read_login(rest.substr(0, at), address);
    rest.remove_prefix(at + 1);
  }
  if (const char* password = std::getenv("REKNIT_TARGET_PASSWORD");
      password != nullptr && address.password.empty()) {
    address.password = password;
  }
  read_options(cut_from(rest, '?'), address);
  if (rest.ends_with('/')) rest.remove_suffix(1);
  address.database = decoded_part(cut_from(rest, '/'));
  if (address.database.empty()) address.database = default_database;

  const auto endpoint = parse_endpoint(rest, is_falkordb ? redis_port : bolt_port);
  if (!endpoint) {
    refuse("has no usable host and port",
           "write them as in localhost:7687 or [::1]:7687, after any user:password@");
  }
  address.endpoint = *endpoint;
  if (address.database.find('\0') != absent) refuse("has %00 in its path", "take it out");
  if (is_falkordb && address.database.empty()) {
    refuse("names no graph", "end it with the graph's name, as in falkordb://localhost:6379/shop");
  }
  return address;
}

}  // namespace reknit
