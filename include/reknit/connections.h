#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace reknit {

class Manifest;

// Where a connector connects. Any of it may be secret, so none of it is fit to print.
struct ConnectionConfig {
  std::string url;
  // In lower case, such as "username" and "password". One that is absent is looked for in the
  // environment: "password" of the proxy `my-db` in MY_DB_PASSWORD.
  std::map<std::string, std::string> settings;
};

// As in "MY_DB_PASSWORD". With no proxy, it is that of the default connection.
std::string variable_for(const std::string& proxy, const std::string& setting);

// The connections of a run, by the proxy names that the manifest gives its connectors.
class Connections {
 public:
  // With no proxy, it serves each connector of its kind that finds no connection of its own. Of
  // two that would serve, the later does.
  void add(std::string proxy, ConnectionConfig config);
  // Adds those of a YAML or JSON file. Throws a `manifest` error that quotes none of the file.
  void add_from(const std::string& path);

  // Records the manifest's connectors by hash. From then on only recorded connectors are served,
  // so one that is patched later has no connection. With a proxy, all of them use that one.
  void bind(const Manifest& manifest, const std::optional<std::string>& proxy = {});

  struct Entry {
    std::string proxy;
    ConnectionConfig config;
  };
  const std::vector<Entry>& entries() const { return entries_; }
  // The proxy for each hash, once bind() has been called.
  const std::optional<std::map<std::string, std::string>>& bound() const { return bound_; }

 private:
  std::vector<Entry> entries_;
  std::optional<std::map<std::string, std::string>> bound_;
};

}  // namespace reknit
