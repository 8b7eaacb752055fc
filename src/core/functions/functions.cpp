#include "core/functions/functions.h"

#include "core/values/compare.h"

namespace reknit {

const Node& Call::param(std::string_view name) const {
  const Node* given = child_named(params, name);
  return given != nullptr ? *given : Literal::null_node;
}

std::string_view Call::text_param(std::string_view name, std::string_view otherwise) const {
  const Node& given = param(name);
  return given.kind == NodeKind::null ? otherwise : python_text(given, arena);
}

bool Call::flag_param(std::string_view name, bool otherwise) const {
  const Node& given = param(name);
  return given.kind == NodeKind::null ? otherwise : is_truthy(given);
}

std::span<const Function> functions_of(std::string_view module) {
  static const std::vector<Function> python = python_functions();
  static const std::vector<Function> utilities = [] {
    std::vector<Function> all;
    for (const auto& group : {number_functions(), date_functions(), text_functions(),
                              key_functions(), collection_functions()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  if (module == python_module) return python;
  if (module == utility_module) return utilities;
  return {};
}

const Function* find_function(std::string_view module, std::string_view name) {
  for (const Function& function : functions_of(module)) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

}  // namespace reknit
