#include "core/value.h"

#include <algorithm>
#include <bit>

namespace reknit {
namespace {

// The first byte of a packed value.
namespace tag {
constexpr std::uint8_t end = 0x00;
constexpr std::uint8_t null = 0x01;
constexpr std::uint8_t no = 0x02;
constexpr std::uint8_t yes = 0x03;
// An integer of n bytes has the tag zero + n, or zero - 1 - n if it is negative.
constexpr std::uint8_t zero = 0x19;
constexpr std::uint8_t real = 0x30;
constexpr std::uint8_t time = 0x40;
constexpr std::uint8_t text = 0x41;
constexpr std::uint8_t list = 0x50;
constexpr auto set = static_cast<std::uint8_t>(set_tag);
}  // namespace tag

// Text ends at a zero byte, so bytes 0 and 1 are written as this and then the byte plus one.
constexpr char escape = 1;
constexpr std::uint64_t sign_bit = 1ULL << 63;

void put_tag(std::string& out, int byte) {
  out.push_back(static_cast<char>(byte));
}

void put_escaped(std::string& out, std::string_view text) {
  if (text.find('\0') == std::string_view::npos && text.find(escape) == std::string_view::npos) {
    out.append(text);
  } else {
    for (const char byte : text) {
      const bool is_special = byte == '\0' || byte == escape;
      if (is_special) out.push_back(escape);
      out.push_back(static_cast<char>(byte + (is_special ? 1 : 0)));
    }
  }
  put_tag(out, tag::end);
}

std::string_view take_escaped(ByteReader& in) {
  const std::string_view text = in.take(in.rest().find('\0'));
  in.byte();
  return text;
}

void unescape(std::string_view escaped, std::string& text) {
  text.clear();
  for (std::size_t at = escaped.find(escape); at != std::string_view::npos;
       at = escaped.find(escape)) {
    text.append(escaped.substr(0, at)).push_back(static_cast<char>(escaped.at(at + 1) - 1));
    escaped.remove_prefix(at + 2);
  }
  text.append(escaped);
}

int integer_width(std::uint8_t first) {
  return first >= tag::zero ? first - tag::zero : tag::zero - 1 - first;
}

bool take_list_end(ByteReader& in) {
  if (!in.rest().starts_with(static_cast<char>(tag::end))) return false;
  in.byte();
  return true;
}

}  // namespace

void put_null(std::string& out) {
  put_tag(out, tag::null);
}

void put_boolean(std::string& out, bool value) {
  put_tag(out, value ? tag::yes : tag::no);
}

void put_integer(std::string& out, std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  const int width = (71 - std::countl_zero(value < 0 ? ~bits : bits)) / 8;
  put_tag(out, value < 0 ? tag::zero - 1 - width : tag::zero + width);
  put_fixed(out, bits, width);
}

void put_real(std::string& out, double value) {
  // Adding zero turns -0.0, which targets do not keep, into 0.0.
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  put_tag(out, tag::real);
  put_fixed(out, (bits & sign_bit) != 0 ? ~bits : bits | sign_bit, 8);
}

void put_text(std::string& out, std::string_view utf8) {
  put_tag(out, tag::text);
  put_escaped(out, utf8);
}

void put_time(std::string& out, std::string_view iso) {
  put_tag(out, tag::time);
  put_escaped(out, iso);
}

void begin_list(std::string& out) {
  put_tag(out, tag::list);
}

void end_list(std::string& out) {
  put_tag(out, tag::end);
}

void put_value(std::string& out, const Value& value) {
  switch (value.kind) {
    case ValueKind::null:
      return put_null(out);
    case ValueKind::boolean:
      return put_boolean(out, value.integer != 0);
    case ValueKind::integer:
      return put_integer(out, value.integer);
    case ValueKind::real:
      return put_real(out, value.real);
    case ValueKind::time:
      return put_time(out, value.text);
    case ValueKind::text:
      return put_text(out, value.text);
    case ValueKind::list:
      begin_list(out);
      for (const Value& item : value.items) put_value(out, item);
      return end_list(out);
  }
}

std::string set_of_items(std::initializer_list<std::string_view> lists) {
  std::vector<std::string_view> items;
  for (const std::string_view list : lists) {
    for (ByteReader in(list.substr(1)); !take_list_end(in);) items.push_back(take_value(in));
  }
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
  std::string set(1, set_tag);
  for (const std::string_view item : items) {
    if (kind_of(item) != ValueKind::null) set.append(item);
  }
  end_list(set);
  return set;
}

ValueKind kind_of(std::string_view packed) {
  switch (ByteReader(packed).byte()) {
    case tag::null:
      return ValueKind::null;
    case tag::no:
    case tag::yes:
      return ValueKind::boolean;
    case tag::real:
      return ValueKind::real;
    case tag::time:
      return ValueKind::time;
    case tag::text:
      return ValueKind::text;
    case tag::list:
    case tag::set:
      return ValueKind::list;
    default:
      return ValueKind::integer;
  }
}

void read_value(ByteReader& in, Value& value) {
  value.kind = kind_of(in.rest());
  const std::uint8_t first = in.byte();
  switch (value.kind) {
    case ValueKind::null:
      break;
    case ValueKind::boolean:
      value.integer = first == tag::yes ? 1 : 0;
      break;
    case ValueKind::integer: {
      const int width = integer_width(first);
      const std::uint64_t high_bits = first < tag::zero && width < 8 ? ~0ULL << (8 * width) : 0;
      value.integer = static_cast<std::int64_t>(high_bits | in.fixed(width));
      break;
    }
    case ValueKind::real: {
      const std::uint64_t bits = in.fixed(8);
      value.real = std::bit_cast<double>((bits & sign_bit) != 0 ? bits ^ sign_bit : ~bits);
      break;
    }
    case ValueKind::time:
    case ValueKind::text:
      unescape(take_escaped(in), value.text);
      break;
    case ValueKind::list:
      value.items.clear();
      while (!take_list_end(in)) read_value(in, value.items.emplace_back());
      break;
  }
}

std::string_view take_value(ByteReader& in) {
  const std::string_view start = in.rest();
  const std::uint8_t first = in.byte();
  switch (kind_of(start)) {
    case ValueKind::null:
    case ValueKind::boolean:
      break;
    case ValueKind::integer:
      in.take(integer_width(first));
      break;
    case ValueKind::real:
      in.take(8);
      break;
    case ValueKind::time:
    case ValueKind::text:
      take_escaped(in);
      break;
    case ValueKind::list:
      while (!take_list_end(in)) take_value(in);
      break;
  }
  return start.substr(0, start.size() - in.rest().size());
}

}  // namespace reknit
