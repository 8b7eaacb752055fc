#include "core/hash.h"

#include <xxhash.h>

#include <bit>
#include <random>

#include "core/bytes.h"

namespace reknit {

Digest digest_of(std::string_view bytes, std::uint64_t seed) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed));
  return std::bit_cast<Digest>(canonical);
}

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const char byte : bytes) {
    hex.push_back(digits[static_cast<std::uint8_t>(byte) >> 4]);
    hex.push_back(digits[byte & 0xf]);
  }
  return hex;
}

std::string random_id() {
  std::random_device device;
  std::string bytes;
  while (bytes.size() < 16) put_fixed(bytes, device(), 4);
  return to_hex(bytes);
}

}  // namespace reknit
