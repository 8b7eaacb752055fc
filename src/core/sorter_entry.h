#pragma once

#include <endian.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

// A sorter's entry is the sizes of its key and value, as varints, and then both.
namespace reknit::sorting {

inline constexpr std::size_t most_header_bytes = 20;

struct Entry {
  std::string_view key;
  std::string_view value;

  const char* end() const { return value.data() + value.size(); }
};

// Returns the entry's end. The caller has made room for it.
inline char* write_entry(char* out, std::string_view key, std::string_view value) {
  for (std::size_t size : {key.size(), value.size()}) {
    for (; size >= 0x80; size >>= 7) *out++ = static_cast<char>(size | 0x80);
    *out++ = static_cast<char>(size);
  }
  out += key.copy(out, key.size());
  return out + value.copy(out, value.size());
}

inline std::size_t read_size(const char*& in) {
  std::size_t size = 0;
  for (int shift = 0;; shift += 7) {
    const auto part = static_cast<std::uint8_t>(*in++);
    size |= std::size_t{part & 0x7fU} << (shift & 63);
    if (part < 0x80) return size;
  }
}

inline Entry entry_at(const char* in) {
  const std::size_t key_size = read_size(in);
  const std::size_t value_size = read_size(in);
  return {{in, key_size}, {in + key_size, value_size}};
}

// Eight bytes of the key from this place on, padded with zeros, as a number that sorts as they do.
inline std::uint64_t word_at(std::string_view key, std::size_t place) {
  std::uint64_t word = 0;
  if (key.size() >= place + sizeof word) {
    std::memcpy(&word, key.data() + place, sizeof word);
  } else if (key.size() <= place) {
    return 0;
  } else if (key.size() >= sizeof word) {
    std::memcpy(&word, key.data() + key.size() - sizeof word, sizeof word);
    return be64toh(word) << (8 * (place + sizeof word - key.size()));
  } else {
    std::memcpy(&word, key.data() + place, key.size() - place);
  }
  return be64toh(word);
}

// The same entries in order of key. Those with equal keys keep their order.
std::string sorted(std::string_view entries);

}  // namespace reknit::sorting
