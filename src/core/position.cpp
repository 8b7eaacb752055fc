#include "core/position.h"

namespace reknit {
namespace {

constexpr int offset_bits = 47;
constexpr std::uint64_t has_partition = std::uint64_t{1} << 63;

}  // namespace

std::uint64_t line_in_partition(std::uint32_t partition, std::uint64_t offset) {
  return has_partition | std::uint64_t{partition} << offset_bits | offset;
}

std::string position_of(std::string_view origin, std::uint64_t line) {
  std::string position(origin);
  if ((line & has_partition) != 0) {
    position += "/" + std::to_string((line & ~has_partition) >> offset_bits);
    line &= (std::uint64_t{1} << offset_bits) - 1;
  }
  return position + ":" + std::to_string(line);
}

}  // namespace reknit
