#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/record.h"

// The ways in which change events encode what JSON has no type for.
namespace reknit {

struct Encoding {
  enum class Kind : std::uint8_t {
    none,
    decimal,  // The unscaled integer's bytes, in base64.
    bytes,    // In base64.
    // Counts from the start of 1970.
    days,
    seconds,
    milliseconds,
    microseconds,
    nanoseconds,
  };

  Kind kind = Kind::none;
  int scale = 0;
};

inline bool is_decimal_scale(const Node& number) {
  constexpr int most = 16383;  // PostgreSQL's.
  return number.kind == NodeKind::integer && number.integer >= -most && number.integer <= most;
}

// The value as a read of its table would give it, with its text in `buffer`. Nothing if the node
// is not in that encoding.
std::optional<Node> decoded(const Node& node, const Encoding& encoding, std::string& buffer);

// The exact number with these digits, which it views. Text if they are none.
Node decimal_node(std::string_view digits);

}  // namespace reknit
