#pragma once

#include <memory>

#include "target/address.h"
#include "target/target.h"

namespace reknit {

// Connects to nothing yet.
std::unique_ptr<Target> open_neo4j(const ServerAddress& address);

}  // namespace reknit
