#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace reknit {

// When an owner last changed, and from how many records. For one record it packs into one number.
struct Supply {
  std::uint64_t epoch = 0;
  std::uint64_t records = 1;
  std::string_view last_origin;  // Of the last of several.
  std::uint64_t last_line = 0;
  bool keeps_earlier = false;  // An upsert laid them over what the owner had.
  std::string_view trail;      // See trail.h. Whatever changes the claims must drop it.

  // `origin` is that of the first record.
  void put(std::string& out, std::string_view origin) const {
    put_varint(out, epoch << 2 | (keeps_earlier ? 2 : 0) | (records > 1 ? 1 : 0));
    if (records < 2) return;
    put_varint(out, records);
    put_sized(out, last_origin == origin ? "" : last_origin);
    put_varint(out, last_line);
    put_sized(out, trail);
  }

  static Supply take(ByteReader& in, std::string_view origin) {
    const std::uint64_t head = in.varint();
    Supply supply{.epoch = head >> 2, .keeps_earlier = (head & 2) != 0};
    if ((head & 1) == 0) return supply;
    supply.records = in.varint();
    supply.last_origin = in.sized();
    if (supply.last_origin.empty()) supply.last_origin = origin;
    supply.last_line = in.varint();
    supply.trail = in.sized();
    return supply;
  }
};

}  // namespace reknit
