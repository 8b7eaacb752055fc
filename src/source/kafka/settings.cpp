#include "source/kafka/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/ca_bundle.h"
#include "core/text.h"

namespace reknit {
namespace {

using Settings = std::map<std::string, std::string>;

ConnectionUrl address_of(const Connection& connection) {
  std::string address = connection.url();
  if (address.empty()) {
    address = "kafka://" + connection.setting("bootstrap_servers");
    std::erase(address, ' ');
  }
  ConnectionUrl url = split_url(connection.at(address));
  const auto is_unnamed = [](const ConnectionUrl::Host& host) { return host.name.empty(); };
  if (url.hosts.empty() || std::any_of(url.hosts.begin(), url.hosts.end(), is_unnamed) ||
      !url.query.empty() || url.path.size() > 1) {
    connection.refuse("must give the brokers and nothing after them",
                      "write it as in kafka://one:9092,two:9092");
  }
  // The default connection's `username` and `password` may be those of a database.
  if (address.find('@') == std::string::npos) url.user = url.password = "";
  if (url.user.empty()) url.user = connection.setting("sasl_username");
  if (url.password.empty()) url.password = connection.setting("sasl_password");
  return url;
}

void add_login(const Connection& connection, const ConnectionUrl& url, Settings& settings) {
  std::string mechanism = connection.setting("sasl_mechanism");
  for (char& letter : mechanism) letter = static_cast<char>(std::toupper(letter & 0xff));
  if (mechanism.empty()) mechanism = "PLAIN";
  if (mechanism != "PLAIN" && mechanism != "SCRAM-SHA-256" && mechanism != "SCRAM-SHA-512") {
    connection.refuse("has an unknown sasl_mechanism", "use PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512");
  }
  if (url.user.empty() || url.password.empty()) {
    connection.refuse("lacks the user or the password for SASL",
                      fmt::format("set {} and {}", connection.variable_for("sasl_username"),
                                  connection.variable_for("sasl_password")));
  }
  settings["sasl.mechanisms"] = mechanism;
  settings["sasl.username"] = url.user;
  settings["sasl.password"] = url.password;
}

}  // namespace

Settings kafka_settings(const Connection& connection) {
  const ConnectionUrl url = address_of(connection);
  Settings settings;
  for (std::string key :
       {"ssl_ca_location", "ssl_certificate_location", "ssl_key_location", "ssl_key_password"}) {
    const std::string value = connection.setting(key);
    std::replace(key.begin(), key.end(), '_', '.');
    if (!value.empty()) settings[key] = value;
  }
  const bool has_tls_files = !settings.empty();
  const bool has_login = !url.user.empty() || !url.password.empty();

  // A password crosses the network in the clear only if the user says so.
  std::string protocol = to_lower_ascii(connection.setting("security_protocol"));
  if (protocol.empty()) protocol = has_login ? "sasl_ssl" : has_tls_files ? "ssl" : "plaintext";
  if (protocol == "sasl_ssl" || protocol == "sasl_plaintext") {
    add_login(connection, url, settings);
  } else if (protocol != "ssl" && protocol != "plaintext") {
    connection.refuse("has an unknown security_protocol",
                      "use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL");
  } else if (has_login) {
    connection.refuse("has a login that its security_protocol does not use", "use SASL_SSL");
  }
  settings["security.protocol"] = protocol;
  if (const char* bundle = system_ca_bundle(); bundle != nullptr && protocol.ends_with("ssl")) {
    settings.emplace("ssl.ca.location", bundle);
  }

  const std::string client = connection.setting("client_id");
  settings["client.id"] = client.empty() ? "reknit" : client;
  std::string& brokers = settings["bootstrap.servers"];
  for (const auto& [name, port] : url.hosts) {
    brokers +=
        fmt::format("{}{}:{}", brokers.empty() ? "" : ",", name, port.empty() ? "9092" : port);
  }
  return settings;
}

std::chrono::milliseconds kafka_timeout(const Connection& connection) {
  constexpr int most_seconds = 300;
  const std::string text = connection.setting("timeout");
  int seconds = text.empty() ? 20 : 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, seconds).ptr != end || seconds < 1 ||
      seconds > most_seconds) {
    connection.refuse("has no usable timeout",
                      fmt::format("give whole seconds, from 1 to {}", most_seconds));
  }
  return std::chrono::seconds(seconds);
}

}  // namespace reknit
