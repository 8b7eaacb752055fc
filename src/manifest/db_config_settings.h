#pragma once

#include <map>
#include <string>
#include <string_view>

#include "manifest/problems.h"
#include "manifest/yaml.h"

namespace reknit::manifest {

struct Setting {
  std::string text;
  std::string origin;  // As in "'cred_name'" or "NEO4J_USERNAME". Empty if it was not given.
  Position where;

  explicit operator bool() const { return !text.empty(); }
};

// The keys of a db config, each under its first spelling. A slip of punctuation can put the
// password in any key or value, so unlike Fields this quotes neither in its messages.
class Settings {
 public:
  Settings(std::string_view text, Problems& problems);

  // From here on, a key that is absent is looked for in the variable PREFIX_KEY.
  void use_environment(std::string prefix) { prefix_ = std::move(prefix); }
  Setting get(const std::string& key) const;
  Setting written(const std::string& key) const;
  const std::map<std::string, Setting>& all_written() const { return written_; }
  std::string variable_for(std::string_view key) const;

  // Reports "ORIGIN problem".
  void refuse(const Setting& setting, std::string_view problem, std::string hint);

 private:
  void take(const YamlNode::Entry& entry);

  Problems& problems_;
  std::map<std::string, Setting> written_;
  std::string prefix_;
};

}  // namespace reknit::manifest
