// Turns a db config into a target's URL. Whoever opens the target checks the numbers in it.

#include "reknit/db_config.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>

#include "core/text.h"
#include "manifest/db_config_settings.h"
#include "manifest/draft.h"

namespace reknit {
namespace manifest {
namespace {

constexpr std::string_view host_pattern = R"([\w.-]+|\[[[:xdigit:]:.]+\])";

struct OtherDatabase {
  std::string_view db_types;
  std::string_view name;
};

constexpr auto other_databases = std::to_array<OtherDatabase>({
    {"arango arangodb", "ArangoDB"},
    {"tigergraph", "TigerGraph"},
    {"memgraph", "Memgraph"},
    {"nebula nebulagraph", "NebulaGraph"},
    {"postgres postgresql", "PostgreSQL"},
    {"graflo_backend", "GraFlo's file backend"},
});

std::string read_db_type(const Settings& settings, Problems& problems) {
  const std::vector<std::string> known = {"neo4j", "falkordb"};
  const Setting given = settings.written("db_type");
  if (!given) problems.fail({}, "the db config needs 'db_type'", "use " + list_choices(known));
  std::string type = to_lower_ascii(given.text);
  for (const OtherDatabase& other : other_databases) {
    if (!has_word(other.db_types, type)) continue;
    problems.fail(given.where, fmt::format("{} is not supported as a target", other.name),
                  "use " + list_choices(known));
  }
  if (type != "neo4j" && type != "falkordb") {
    problems.fail(given.where, given.origin + " names no known database", suggest(type, known));
  }
  return type;
}

// Puts a server's URL together from its `uri` and from the keys that stand for parts of one.
class Server {
 public:
  Server(bool is_neo4j, Settings& settings, Problems& problems)
      : is_neo4j_(is_neo4j),
        settings_(settings),
        uri_(settings.written("hostname") ? settings.written("uri") : settings.get("uri")) {
    if (!uri_ && !settings.get("hostname")) {
      problems.fail(
          {}, "the db config names no server",
          fmt::format("add 'uri: {}', or set {}", example(), settings.variable_for("uri")));
    }
    // An @ after a / may belong to a password. A wrong guess would send it to another host.
    static const RE2 url(fmt::format(
        R"((?:([\w+]+)://)?(?:([^:/?]*)(?::([^/?]*))?@)?({})(?::(\d+))?(?:/([^/?@]*)/?)?)",
        host_pattern));
    if (uri_ &&
        !RE2::FullMatch(uri_.text, url, &scheme_, &user_, &password_, &host_, &port_, &database_)) {
      problems.fail(uri_.where, uri_.origin + " is not a URL that can be used",
                    fmt::format("write it as in {}, with the password in 'password'", example()));
    }
  }

  std::string url(const std::string& default_graph) {
    const Setting protocol = location("protocol", scheme_);
    return fmt::format("{}://{}:{}@{}{}/{}{}", scheme(protocol), encoded("username", user_),
                       encoded("password", password_), host(), port(protocol),
                       database(default_graph), timeout());
  }

 private:
  std::string_view example() const {
    return is_neo4j_ ? "bolt://localhost:7687" : "redis://localhost:6379";
  }

  // A key in the file comes first, then the part of the `uri`, and then the key's variable.
  std::string encoded(const std::string& key, const std::string& in_uri) const {
    return in_uri.empty() || settings_.written(key) ? percent_encoded(settings_.get(key).text)
                                                    : in_uri;
  }

  // A `uri` takes no piece of its address from the environment, where a container's links also set
  // NEO4J_PORT.
  Setting location(const std::string& key, const std::string& in_uri) {
    if (!uri_) return settings_.get(key);
    Setting own = settings_.written(key);
    if (in_uri.empty()) return own;
    if (own && own.text != in_uri) {
      settings_.refuse(own, "differs from that in " + uri_.origin, "keep one of them");
    }
    return {in_uri, uri_.origin, uri_.where};
  }

  std::string scheme(const Setting& protocol) {
    std::string name = to_lower_ascii(protocol.text);
    if (is_neo4j_) {
      if (name.empty() || name == "http") return "bolt";
      if (name == "https") return "bolt+s";
      if (has_word("bolt bolt+s bolt+ssc neo4j neo4j+s neo4j+ssc", name)) return name;
    } else {
      if (name.empty() || name == "redis") return "falkordb";
      if (name == "rediss") return "falkordb+s";
      if (has_word("falkordb falkordb+s falkordb+ssc", name)) return name;
    }
    settings_.refuse(
        protocol, fmt::format("has no scheme of {}", is_neo4j_ ? "Neo4j" : "FalkorDB"),
        is_neo4j_ ? "use bolt or neo4j, with +s or +ssc for TLS" : "use redis, or rediss for TLS");
    return {};
  }

  std::string host() {
    const Setting given = location("hostname", host_);
    if (!RE2::FullMatch(given.text, std::string(host_pattern))) {
      settings_.refuse(given, "is not a host's name or address", "give a whole URL as 'uri'");
    }
    return given.text;
  }

  std::string port(const Setting& protocol) {
    Setting given = location("port", port_);
    if (is_neo4j_ && has_word("http https", to_lower_ascii(protocol.text))) {
      given = settings_.get("bolt_port");
      if (!given) {
        settings_.refuse(protocol, "is for HTTP, and Reknit speaks Bolt",
                         fmt::format("write 'uri: {}', or add 'bolt_port'", example()));
      }
    } else if (is_neo4j_ && port_.empty() && settings_.written("bolt_port")) {
      given = settings_.written("bolt_port");
    }
    return number(":", given);
  }

  std::string database(const std::string& default_graph) {
    // In a Redis URL the path is a database's number, and graphs are in the first.
    const bool is_number =
        to_lower_ascii(scheme_).starts_with("redis") && RE2::FullMatch(database_, R"(\d+)");
    if (is_number && database_ != "0") {
      settings_.refuse(uri_, "names a Redis database other than 0",
                       "take the number out, and name the graph with 'database'");
    }
    const std::string name = encoded("database", is_number ? "" : database_);
    return name.empty() && !is_neo4j_ ? percent_encoded(default_graph) : name;
  }

  std::string timeout() { return number("?timeout=", settings_.get("request_timeout")); }

  std::string number(std::string_view prefix, const Setting& given) {
    if (!given) return {};
    if (!RE2::FullMatch(given.text, R"(\d+(\.\d*)?)")) {
      settings_.refuse(given, "is not a number", "write it in digits");
    }
    return std::string(prefix) + given.text;
  }

  bool is_neo4j_;
  Settings& settings_;
  Setting uri_;
  // The parts of the `uri`, still encoded.
  std::string scheme_;
  std::string user_;
  std::string password_;
  std::string host_;
  std::string port_;
  std::string database_;
};

}  // namespace
}  // namespace manifest

std::string target_of_db_config(const std::string& path, const std::string& default_graph) {
  return target_of_db_config_text(manifest::read_manifest_text(path, "db config"), path,
                                  default_graph);
}

std::map<std::string, std::string> keys_of_db_config_text(const std::string& text,
                                                          const std::string& path) {
  manifest::Problems problems(path);
  const manifest::Settings settings(text, problems);
  problems.throw_if_any();
  std::map<std::string, std::string> keys;
  for (const auto& [key, setting] : settings.all_written()) keys[key] = setting.text;
  return keys;
}

ConnectionConfig source_of_db_config_text(const std::string& text, const std::string& path) {
  manifest::Problems problems(path);
  manifest::Settings settings(text, problems);
  settings.use_environment("postgres");
  std::string url =
      (settings.written("hostname") ? settings.written("uri") : settings.get("uri")).text;
  if (url.empty()) {
    if (!settings.get("hostname")) {
      problems.fail({}, "the db config names no server",
                    "add 'uri: postgresql://localhost:5432', or set POSTGRES_URI");
    }
    const std::string port = settings.get("port").text;
    url = "postgresql://" + settings.get("hostname").text + (port.empty() ? "" : ":" + port);
  }
  problems.throw_if_any();

  // Whoever connects checks the rest of the URL.
  static const RE2 parts(R"((?s)(\w+://[^/?]*)/?([^?@]*)(\?.*)?)");
  std::string server;
  std::string database;
  std::string query;
  if (RE2::FullMatch(url, parts, &server, &database, &query)) {
    if (database.empty() || settings.written("database"))
      database = percent_encoded(settings.get("database").text);
    url = server + "/" + database + query;
  }
  ConnectionConfig config{url};
  for (const auto& [key, setting] : {std::pair{"username", "username"},
                                     {"password", "password"},
                                     {"schema", "default_schema"}}) {
    if (const manifest::Setting given = settings.get(key)) config.settings[setting] = given.text;
  }
  return config;
}

std::string target_of_db_config_text(const std::string& text, const std::string& path,
                                     const std::string& default_graph) {
  manifest::Problems problems(path);
  manifest::Settings settings(text, problems);
  const std::string type = manifest::read_db_type(settings, problems);
  settings.use_environment(type);
  std::string url = manifest::Server(type == "neo4j", settings, problems).url(default_graph);
  problems.throw_if_any();
  return url;
}

}  // namespace reknit
