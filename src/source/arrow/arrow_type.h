#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "source/arrow/abi.h"

namespace reknit {

// What it takes to read the arrays of one column.
struct ArrowType {
  enum class Kind : std::uint8_t {
    null,
    bit,
    byte_flag,
    integer,
    natural,
    real,
    decimal,
    text,
    bytes,
    uuid,
    tape,
    date,
    timestamp,
    instant,
    clock,
    duration,
    list,
    map,
    structure,
    sparse_union,
    dense_union,
    dictionary,  // Its children are the index and the value.
    runs,
  };
  // Where text, bytes and lists keep the extent of each value.
  enum class Extent : std::uint8_t { fixed, offsets, view };

  Kind kind = Kind::null;
  Extent extent = Extent::fixed;
  std::int64_t width = 0;  // Bytes in a value or an offset; items in a fixed list.
  std::int64_t scale = 0;  // A decimal's places; ticks in a second, or for a date in a day.
  std::string name;
  std::vector<ArrowType> children;
  std::vector<std::int64_t> codes;  // Of a union's children.
};

// Nothing if it, or a type in it, cannot be read. `unknown` then names that.
std::optional<ArrowType> read_arrow_type(const ArrowSchema& schema, std::string& unknown);

}  // namespace reknit
