#pragma once

#include <string_view>

#include "target/address.h"

namespace reknit::falkordb {

// Throws what an error reply means. It can quote the query, and so records and passwords, so none
// of it is passed on but a Redis error code.
[[noreturn]] void throw_failure(const ServerAddress& address, std::string_view reply);

}  // namespace reknit::falkordb
