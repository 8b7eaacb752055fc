#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace reknit {

// The offsets of all partitions of a topic can share one origin, as lines of this form.
std::uint64_t line_in_partition(std::uint32_t partition, std::uint64_t offset);
// As in "orders.csv:14" or "shop.orders/2:14".
std::string position_of(std::string_view origin, std::uint64_t line);

}  // namespace reknit
