#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/file.h"

// The lock of a state folder, which its one writer holds.
namespace reknit {

// Lasts as long as the file is open. Throws a `guard` error that names whoever holds it.
std::unique_ptr<File> take_lock(const std::string& folder, std::string_view command);

// As in "`follow` (process 7 on db1, since 2026-01-08T06:00:00Z)". Asking gets in no writer's way.
std::optional<std::string> lock_holder(const std::string& folder);

}  // namespace reknit
