#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "source/source.h"

namespace reknit {

// The sources one after another, each up to its first `records`. It never counts as a whole read,
// and moves no source's position.
std::unique_ptr<Source> sample_of(std::vector<std::unique_ptr<Source>> sources,
                                  std::optional<std::uint64_t> records);

}  // namespace reknit
