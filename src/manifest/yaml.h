#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/problems.h"

namespace reknit::manifest {

// A value in a YAML or JSON text. An alias is the very node of its anchor.
struct YamlNode {
  enum class Kind { null, scalar, list, mapping };
  struct Entry {
    const YamlNode* key = nullptr;
    const YamlNode* value = nullptr;
  };

  Kind kind = Kind::null;
  Position where;
  std::string text;  // A scalar's value, or a null's spelling.
  bool is_quoted = false;
  bool is_flow = false;  // Written in brackets or braces.
  std::vector<const YamlNode*> items;
  std::vector<Entry> entries;  // With `<<` resolved: what it brings comes first.

  bool is_null() const { return kind == Kind::null; }
  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_mapping() const { return kind == Kind::mapping; }

  const Entry* find(std::string_view key) const;
  Name name() const { return {text, where}; }
};

class YamlTree {
 public:
  // Throws if the text is not YAML or is over a limit. Lesser mistakes are added to `problems`.
  YamlTree(std::string_view text, Problems& problems);
  YamlTree(const YamlTree&) = delete;
  YamlTree& operator=(const YamlTree&) = delete;

  const YamlNode& root() const { return *root_; }

 private:
  std::deque<YamlNode> nodes_;
  const YamlNode* root_ = nullptr;
};

using YamlReplacements = std::map<const YamlNode*, const YamlNode*>;

// The tree as text, with aliases expanded and with some nodes replaced by others.
std::string write_yaml(const YamlNode& root, const YamlReplacements& replacements = {});

}  // namespace reknit::manifest
