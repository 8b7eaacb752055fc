#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace reknit {

// XXH3, whose values are the same in every release and on every machine.
using Digest = std::array<char, 16>;

Digest digest_of(std::string_view bytes, std::uint64_t seed = 0);
std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed = 0);

inline std::string_view bytes_of(const Digest& digest) {
  return {digest.data(), digest.size()};
}

std::string to_hex(std::string_view bytes);
// 32 hex digits that no other call gives.
std::string random_id();

}  // namespace reknit
