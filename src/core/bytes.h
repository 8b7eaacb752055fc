#pragma once

#include <endian.h>

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

// The building blocks of every format that Reknit stores.
namespace reknit {

void put_long_varint(std::string& out, std::uint64_t number);

[[gnu::always_inline]] inline void put_varint(std::string& out, std::uint64_t number) {
  number < 0x80 ? out.push_back(static_cast<char>(number)) : put_long_varint(out, number);
}

inline void put_signed(std::string& out, std::int64_t number) {
  put_varint(out, (static_cast<std::uint64_t>(number) << 1) ^ (number < 0 ? ~0ULL : 0));
}

// Big-endian, so that the bytes sort as the numbers do.
inline void put_fixed(std::string& out, std::uint64_t number, int width) {
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(htobe64(number));
  out.append(bytes.data() + bytes.size() - width, static_cast<std::size_t>(width));
}

inline void put_sized(std::string& out, std::string_view bytes) {
  put_varint(out, bytes.size());
  out.append(bytes);
}

// The least key that sorts after all keys with this prefix, which must hold a byte below 0xff.
std::string after_prefix(std::string_view prefix);

[[noreturn]] void throw_damaged();

// Takes fields off the front of bytes that it does not own.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  [[gnu::always_inline]] std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw_damaged();
    const std::string_view taken(rest_.begin(), rest_.begin() + size);
    rest_.remove_prefix(size);
    return taken;
  }

  [[gnu::always_inline]] std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }
  [[gnu::always_inline]] std::string_view sized() { return take(varint()); }

  [[gnu::always_inline]] std::uint64_t varint() {
    const std::uint8_t first = byte();
    if (first < 0x80) return first;
    const auto [number, size] = rest_of_varint(rest_);
    rest_.remove_prefix(size);
    return number << 7 | (first & 0x7fU);
  }

  std::int64_t signed_varint() {
    const std::uint64_t folded = varint();
    return static_cast<std::int64_t>((folded >> 1) ^ (0 - (folded & 1)));
  }

  std::uint64_t fixed(int width) {
    std::uint64_t number = 0;
    for (const char part : take(width)) number = number << 8 | static_cast<std::uint8_t>(part);
    return number;
  }

 private:
  static std::pair<std::uint64_t, std::size_t> rest_of_varint(std::string_view bytes);

  std::string_view rest_;
};

}  // namespace reknit
