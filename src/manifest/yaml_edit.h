#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "manifest/yaml.h"

// Changes YAML as text, so that comments and layout stay. These go by how people write YAML and
// not by its whole grammar: parse the result to see that it says what was meant.
namespace reknit::manifest {

struct TextEdit {
  std::size_t offset = 0;
  std::size_t removed = 0;
  std::string inserted;
};

// Adds a last item to a list, or a last "key: value" to a mapping.
TextEdit append_to(std::string_view text, const YamlNode& collection, const std::string& addition);
// Gives a value to a key that has none.
TextEdit fill_in(std::string_view text, const YamlNode::Entry& entry, const std::string& value);

}  // namespace reknit::manifest
