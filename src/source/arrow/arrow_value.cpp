#include "source/arrow/arrow_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>

#include "core/hash.h"
#include "core/iso_time.h"
#include "core/values/convert.h"
#include "source/arrow/taped_value.h"
#include "source/text/json_text.h"

namespace reknit {
namespace {

constexpr std::int64_t nanoseconds_in_a_second = 1'000'000'000;

// Rounds down, so that the rest is not negative before 1970.
std::pair<std::int64_t, std::int64_t> divide_down(std::int64_t number, std::int64_t by) {
  const std::int64_t rest = number % by;
  return rest < 0 ? std::pair(number / by - 1, rest + by) : std::pair(number / by, rest);
}

// `raw` is in two's complement, with its low bytes first.
std::string decimal_digits(std::string_view raw, std::int64_t scale) {
  const bool is_negative = (raw.back() & 0x80) != 0;
  std::array<std::uint32_t, 8> words{};
  std::size_t size = std::min(raw.size() / 4, words.size());
  std::memcpy(words.data(), raw.data(), size * 4);
  bool carries = is_negative;
  for (std::size_t at = 0; is_negative && at < size; ++at) {
    words[at] = ~words[at] + (carries ? 1 : 0);
    carries = carries && words[at] == 0;
  }
  std::string digits;  // Backwards.
  while (true) {
    while (size > 0 && words[size - 1] == 0) --size;
    if (size == 0) break;
    std::uint64_t rest = 0;
    for (std::size_t at = size; at-- > 0;) {
      rest = rest << 32 | words[at];
      words[at] = static_cast<std::uint32_t>(rest / 10);
      rest %= 10;
    }
    digits.push_back(static_cast<char>('0' + rest));
  }
  if (scale < 0 && !digits.empty()) digits.insert(0, -scale, '0');
  const auto places = static_cast<std::size_t>(std::max<std::int64_t>(scale, 0));
  digits.resize(std::max(digits.size(), places + 1), '0');
  if (places > 0) digits.insert(places, ".");
  if (is_negative) digits.push_back('-');
  return {digits.rbegin(), digits.rend()};
}

// The double that the float's shortest spelling gives, so that 0.1 stays 0.1.
double widened(float value) {
  std::array<char, 32> text{};
  double wide = value;
  std::from_chars(text.data(), std::to_chars(text.begin(), text.end(), value).ptr, wide);
  return wide;
}

double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double size = exponent == 31  ? (fraction == 0 ? HUGE_VAL : NAN)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

class ArrowCell {
 public:
  using enum ArrowType::Kind;

  ArrowCell(const ArrowType& type, const ArrowArray& array, std::int64_t row)
      : type_(type), array_(array), at_(array.offset + row) {}

  void write(NodeWriter& out) const {
    if (is_null()) return out.null();
    switch (type_.kind) {
      case bit:
        return out.boolean(bit_in(1));
      case byte_flag:
        return out.boolean(number() != 0);
      case integer:
        return out.integer(number());
      case natural:
        return number() >= 0 ? out.integer(number())
                             : out.digits(std::to_string(load<std::uint64_t>(1, at_)));
      case real:
        return out.real(type_.width == 8   ? load<double>(1, at_)
                        : type_.width == 4 ? widened(load<float>(1, at_))
                                           : from_half(load<std::uint16_t>(1, at_)));
      case decimal:
        return out.digits(decimal_digits(raw(), type_.scale));
      case text: {
        const std::string_view value = raw();
        return is_utf8(value) ? out.lasting_text(value) : out.unreadable("the text is not UTF-8");
      }
      case bytes:
        return out.bytes(raw());
      case tape:
        return replay_tape(raw(), out);
      case uuid:
        return out.text(
            to_hex(raw()).insert(20, "-").insert(16, "-").insert(12, "-").insert(8, "-"));
      case duration:
        return out.real(static_cast<double>(number()) / static_cast<double>(type_.scale));
      case date:
      case timestamp:
      case instant:
      case clock:
        return write_time(out);
      case list:
      case map:
      case structure:
        return write_items(out);
      default:
        return inner().write(out);
    }
  }

  bool is_null() const {
    if (type_.kind == null) return true;
    if (type_.kind == sparse_union || type_.kind == dense_union || type_.kind == runs) return false;
    return array_.null_count != 0 && buffer(0) != nullptr && !bit_in(0);
  }

 private:
  const char* buffer(std::int64_t index) const {
    return static_cast<const char*>(array_.buffers[index]);
  }

  template <typename Number>
  Number load(std::int64_t index, std::int64_t at) const {
    Number value;
    std::memcpy(&value, buffer(index) + at * sizeof value, sizeof value);
    return value;
  }

  bool bit_in(std::int64_t index) const { return (buffer(index)[at_ / 8] >> at_ % 8 & 1) != 0; }

  std::int64_t number_in(std::int64_t index, std::int64_t at) const {
    if (type_.width == 8) return load<std::int64_t>(index, at);
    const std::int64_t bits = type_.width == 4   ? load<std::uint32_t>(index, at)
                              : type_.width == 2 ? load<std::uint16_t>(index, at)
                                                 : load<std::uint8_t>(index, at);
    const std::int64_t sign = std::int64_t{1} << (8 * type_.width - 1);
    return type_.kind == natural ? bits : (bits ^ sign) - sign;
  }

  std::int64_t number() const { return number_in(1, at_); }

  // Of the bytes or the items: the first, and how many.
  std::pair<std::int64_t, std::int64_t> extent() const {
    if (type_.extent == ArrowType::Extent::fixed) return {at_ * type_.width, type_.width};
    if (type_.extent == ArrowType::Extent::view) return {number(), number_in(2, at_)};
    return {number(), number_in(1, at_ + 1) - number()};
  }

  std::string_view raw() const {
    if (type_.extent != ArrowType::Extent::view) {
      const auto [first, size] = extent();
      const char* data = buffer(type_.extent == ArrowType::Extent::fixed ? 1 : 2);
      return {data + first, static_cast<std::size_t>(size)};
    }
    // Four numbers: the size, and then the text itself or its start, buffer and offset.
    const auto part = [&](int index) { return load<std::int32_t>(1, at_ * 4 + index); };
    const auto size = static_cast<std::size_t>(part(0));
    return {size <= 12 ? buffer(1) + at_ * 16 + 4 : buffer(2 + part(2)) + part(3), size};
  }

  ArrowCell child(std::size_t index, std::int64_t row) const {
    return {type_.children[index], *array_.children[index], row};
  }

  // Where a dictionary, a run or a union keeps the value.
  ArrowCell inner() const {
    if (type_.kind == dictionary) {
      const ArrowCell index(type_.children[0], array_, at_ - array_.offset);
      return {type_.children[1], *array_.dictionary, index.number()};
    }
    if (type_.kind == runs) {
      std::int64_t low = 0;
      for (std::int64_t high = array_.children[0]->length; low < high;) {
        const std::int64_t middle = low + (high - low) / 2;
        child(0, middle).number() > at_ ? high = middle : low = middle + 1;
      }
      return child(1, low);
    }
    const auto code = std::find(type_.codes.begin(), type_.codes.end(), load<std::uint8_t>(0, at_));
    return child(code - type_.codes.begin(),
                 type_.kind == dense_union ? load<std::int32_t>(1, at_) : at_);
  }

  void write_items(NodeWriter& out) const {
    type_.kind == list ? out.begin_list() : out.begin_object();
    if (type_.kind == structure) {
      for (std::size_t index = 0; index < type_.children.size(); ++index) {
        out.lasting_name(type_.children[index].name);
        child(index, at_).write(out);
      }
    } else {
      const auto [first, count] = extent();
      for (std::int64_t item = first; item < first + count; ++item)
        type_.kind == list ? child(0, item).write(out) : child(0, item).write_entry(out);
    }
    out.end();
  }

  void write_entry(NodeWriter& out) const {
    thread_local NodeWriter spare;
    NodeWriter key = std::move(spare);  // A key may itself hold a map.
    key.clear();
    child(0, at_).write(key);
    const NodeWriter::Written& written = key.written().front();
    out.name(to_text(key.node_of(written)));
    written.flaw ? out.unreadable(written.flaw->reason) : child(1, at_).write(out);
    spare = std::move(key);
  }

  void write_time(NodeWriter& out) const {
    const auto [whole, ticks] = divide_down(number(), type_.scale);
    const auto [days, second] = type_.kind == date ? std::pair(whole, std::int64_t{0})
                                                   : divide_down(whole, seconds_per_day);
    // Far enough out to be refused, and near enough for the calendar to count.
    constexpr std::int64_t farthest_day = 4'000'000;
    const std::chrono::year_month_day day{
        std::chrono::sys_days(std::chrono::days(std::clamp(days, -farthest_day, farthest_day)))};
    Moment moment{static_cast<int>(day.year()),
                  static_cast<int>(static_cast<unsigned>(day.month())),
                  static_cast<int>(static_cast<unsigned>(day.day())),
                  type_.kind != date,
                  static_cast<int>(second / 3600),
                  static_cast<int>(second / 60 % 60),
                  static_cast<int>(second % 60),
                  static_cast<int>(ticks * (nanoseconds_in_a_second / type_.scale))};
    if (type_.kind == instant) moment.offset_minutes = 0;
    if (type_.kind != clock) return out.moment(moment);
    std::string spelled = fmt::format("{:02}:{:02}:{:02}.{:09}", whole / 3600, moment.minute,
                                      moment.second, moment.nanosecond);
    spelled.resize(spelled.size() - (ticks == 0 ? 10 : moment.nanosecond % 1000 == 0 ? 3 : 0));
    out.text(spelled);
  }

  const ArrowType& type_;
  const ArrowArray& array_;
  std::int64_t at_;  // With the array's own offset.
};

}  // namespace

void write_arrow_value(const ArrowType& type, const ArrowArray& array, std::int64_t row,
                       NodeWriter& out) {
  ArrowCell(type, array, row).write(out);
}

bool is_null_row(const ArrowArray& batch, std::int64_t row) {
  static const ArrowType table{.kind = ArrowType::Kind::structure};
  return ArrowCell(table, batch, row).is_null();
}

}  // namespace reknit
