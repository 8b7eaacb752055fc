#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/record.h"
#include "core/values/arena.h"

// The functions that transforms call.
namespace reknit {

struct Call {
  std::span<const Node* const> arguments;  // As many as the function takes.
  const Node& params;
  Arena& arena;

  const Node& argument(std::size_t index = 0) const { return *arguments[index]; }
  // A null node if it is not given.
  const Node& param(std::string_view name) const;
  std::string_view text_param(std::string_view name, std::string_view otherwise = {}) const;
  bool flag_param(std::string_view name, bool otherwise) const;
};

struct Function {
  std::string_view name;
  // Gives a value that lasts as long as the arena's, or else null for a failure. It is called on
  // many threads at once, and only a host's throws.
  std::function<const Node*(const Call&)> run;
  std::string_view params;  // With spaces between them. A required one ends with `!`.
  std::size_t arguments = 1;
  std::string_view host_module;  // Set for a host's, which takes any params and arguments.

  bool is_hosts() const { return !host_module.empty(); }
};

inline constexpr std::string_view python_module = "builtins";
inline constexpr std::string_view utility_module = "graflo.util.transform";

// The built-in functions of a module; none if the module is unknown.
std::span<const Function> functions_of(std::string_view module);
const Function* find_function(std::string_view module, std::string_view name);

// What Python's `str` makes of a value.
std::string_view python_text(const Node& node, Arena& arena);

// The built-in functions, by the file that has them.
std::vector<Function> python_functions();
std::vector<Function> number_functions();
std::vector<Function> date_functions();
std::vector<Function> text_functions();
std::vector<Function> key_functions();
std::vector<Function> collection_functions();

}  // namespace reknit
