#pragma once

#include <cstdint>
#include <string_view>

#include "core/hash.h"
#include "core/schema.h"

namespace reknit {

// A digest of what packed claims say, by names and values. Unlike their bytes, it is the same in
// every ledger, so it may decide an order or be stored in the graph.
Digest content_of_claims(const Schema& schema, std::string_view claims, std::uint64_t seed);

}  // namespace reknit
