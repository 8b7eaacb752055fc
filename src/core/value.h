#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.h"

// Values travel packed. Equal values have equal bytes, no packed value is a prefix of another,
// and values of one kind sort bytewise in their natural order. A key is its values end to end.
namespace reknit {

enum class ValueKind : std::uint8_t { null, boolean, integer, real, time, text, list };

// A value unpacked. Reading into the same one again reuses its memory.
struct Value {
  ValueKind kind = ValueKind::null;
  std::int64_t integer = 0;  // Also a boolean, as 0 or 1.
  double real = 0;
  std::string text;  // Also a time.
  std::vector<Value> items;
};

void put_null(std::string& out);
void put_boolean(std::string& out, bool value);
void put_integer(std::string& out, std::int64_t value);
void put_real(std::string& out, double value);
void put_text(std::string& out, std::string_view utf8);
// ISO 8601 in one of three forms: 2026-01-08, 2026-01-08T06:00:00 or 2026-01-08T06:00:00Z.
// A fraction of a second has 3, 6 or 9 digits, the fewest that hold it, and is left out if zero.
void put_time(std::string& out, std::string_view iso);
// A list is its items between these two.
void begin_list(std::string& out);
void end_list(std::string& out);
void put_value(std::string& out, const Value& value);

// A set is a list that joins another set where a list would override it. It is sorted, and has no
// repeats and no nulls. Only claims hold sets: the fold makes them lists. No UTF-8 has their tag.
inline constexpr char set_tag = '\xfb';
inline bool is_set(std::string_view packed) {
  return packed.starts_with(set_tag);
}
// The items of packed lists or sets, as one set.
std::string set_of_items(std::initializer_list<std::string_view> lists);

ValueKind kind_of(std::string_view packed);
void read_value(ByteReader& in, Value& value);
// Takes one value and leaves it packed.
std::string_view take_value(ByteReader& in);

}  // namespace reknit
