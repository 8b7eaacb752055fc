#pragma once

#include <memory>
#include <string>

#include "target/target.h"

namespace reknit {

std::unique_ptr<Target> open_sqlite(std::string path, std::size_t cache_bytes);

}  // namespace reknit
