#pragma once

#include <string_view>

#include "reknit/host.h"

namespace reknit {

// Null in the native program.
Host* current_host();

inline constexpr std::string_view python_package_hint =
    "install Reknit's Python package, and run the `reknit` command that comes with it";

}  // namespace reknit
