#pragma once

#include <cstddef>

#include "target/cypher/dialect.h"

namespace reknit::falkordb {

// An index keeps no more of a text than this.
inline constexpr std::size_t indexed_bytes = 4096;

extern const cypher::Dialect dialect;

}  // namespace reknit::falkordb
