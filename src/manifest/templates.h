#pragma once

#include <deque>
#include <map>
#include <string>

#include "manifest/fields.h"

namespace reknit::manifest {

// The `connector_templates` of a manifest's bindings.
class Templates {
 public:
  Templates(Fields& bindings, Problems& problems);

  // The connector with the fields of the template that its `base` names, if any. Null after a
  // reported mistake. The result lives as long as this object.
  const YamlNode* expand(const YamlNode& connector);

 private:
  void add(const Name& name, const YamlNode& fields);
  YamlNode& copy_without(const YamlNode& mapping, std::string_view key);

  Problems& problems_;
  std::map<std::string, const YamlNode*> by_name_;
  std::deque<YamlNode> made_;
};

}  // namespace reknit::manifest
