#pragma once

#include <memory>

#include "target/address.h"
#include "target/target.h"

namespace reknit {

// Connects to nothing yet.
std::unique_ptr<Target> open_falkordb(const ServerAddress& address);

}  // namespace reknit
