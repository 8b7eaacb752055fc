#include "core/bytes.h"

#include "reknit/error.h"

namespace reknit {

void put_long_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

std::pair<std::uint64_t, std::size_t> ByteReader::rest_of_varint(std::string_view bytes) {
  constexpr std::size_t most_bytes = 9;
  std::uint64_t number = 0;
  for (std::size_t at = 0; at < bytes.size() && at < most_bytes; ++at) {
    const auto part = static_cast<std::uint8_t>(bytes[at]);
    number |= std::uint64_t{part & 0x7fU} << (7 * at);
    if (part < 0x80) return {number, at + 1};
  }
  throw_damaged();
}

std::string after_prefix(std::string_view prefix) {
  std::string key(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  ++key.back();
  return key;
}

void throw_damaged() {
  throw Error(ErrorKind::internal, "stored data ends in the middle of a field");
}

}  // namespace reknit
