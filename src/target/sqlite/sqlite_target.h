#pragma once

#include <memory>
#include <string>

#include "target/target.h"

namespace reknit {

std::unique_ptr<Target> open_sqlite(std::string path);

}  // namespace reknit
