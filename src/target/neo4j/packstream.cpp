#include "target/neo4j/packstream.h"

#include <bit>

#include "core/hash.h"
#include "reknit/error.h"
#include "target/neo4j/structures.h"

namespace reknit::neo4j {
namespace {

// A tiny marker holds a size in its low four bits. The others with a size are each the first of a
// run, for sizes of 1, 2, 4 and (integers only) 8 bytes.
namespace mark {
constexpr std::uint8_t tiny_text = 0x80;
constexpr std::uint8_t tiny_list = 0x90;
constexpr std::uint8_t tiny_map = 0xA0;
constexpr std::uint8_t tiny_structure = 0xB0;
constexpr std::uint8_t null = 0xC0;
constexpr std::uint8_t real = 0xC1;
constexpr std::uint8_t no = 0xC2;
constexpr std::uint8_t yes = 0xC3;
constexpr std::uint8_t integer = 0xC8;
constexpr std::uint8_t bytes = 0xCC;
constexpr std::uint8_t text = 0xD0;
constexpr std::uint8_t list = 0xD4;
constexpr std::uint8_t map = 0xD8;
}  // namespace mark

constexpr std::int64_t least_tiny_integer = -16;
constexpr std::size_t tiny_sizes = 16;
// A query plan is the deepest thing that a server sends.
constexpr int deepest_nesting = 256;

std::int64_t sign_extended(std::uint64_t bits, int width) {
  const int spare = 64 - 8 * width;
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : in_(bytes) {}

  Structure message() {
    const std::uint8_t marker = byte();
    if ((marker & 0xF0) != mark::tiny_structure) throw_malformed();
    Structure message = structure(marker & 0x0F, 0);
    if (!in_.done()) throw_malformed();
    return message;
  }

 private:
  ByteReader& need(std::size_t size) {
    if (size > in_.rest().size()) throw_malformed();
    return in_;
  }

  std::uint8_t byte() { return need(1).byte(); }
  std::uint64_t fixed(int width) { return need(width).fixed(width); }
  std::string_view take(std::size_t size) { return need(size).take(size); }

  std::vector<Value> items(std::size_t size, int depth) {
    if (depth > deepest_nesting) throw_malformed();
    // They grow as they are read, so that a false size reserves nothing.
    std::vector<Value> values;
    while (values.size() < size) values.push_back(value(depth + 1));
    return values;
  }

  Structure structure(std::size_t size, int depth) {
    const std::uint8_t tag = byte();
    return {tag, items(size, depth)};
  }

  Value text(std::size_t size) {
    return {.kind = ValueKind::text, .text = std::string(take(size))};
  }
  Value list(std::size_t size, int depth) {
    return {.kind = ValueKind::list, .items = items(size, depth)};
  }

  Value value(int depth) {
    const std::uint8_t marker = byte();
    if (const std::int64_t tiny = sign_extended(marker, 1); tiny >= least_tiny_integer) {
      return {.kind = ValueKind::integer, .integer = tiny};
    }
    const std::size_t tiny_size = marker & 0x0F;
    switch (marker & 0xF0) {
      case mark::tiny_text:
        return text(tiny_size);
      case mark::tiny_list:
        return list(tiny_size, depth);
      case mark::tiny_map:
        return list(2 * tiny_size, depth);
      case mark::tiny_structure:
        return to_value(structure(tiny_size, depth));
      default:
        return longer_value(marker, depth);
    }
  }

  Value longer_value(std::uint8_t marker, int depth) {
    if (marker == mark::null) return {};
    if (marker == mark::real)
      return {.kind = ValueKind::real, .real = std::bit_cast<double>(fixed(8))};
    if (marker == mark::no || marker == mark::yes) {
      return {.kind = ValueKind::boolean, .integer = marker - mark::no};
    }
    const int width = 1 << (marker & 3);
    const int run = marker & ~3;
    if (run == mark::integer) {
      return {.kind = ValueKind::integer, .integer = sign_extended(fixed(width), width)};
    }
    if (width == 8) throw_malformed();
    switch (run) {
      case mark::bytes:
        return {.kind = ValueKind::text, .text = to_hex(take(fixed(width)))};
      case mark::text:
        return text(fixed(width));
      case mark::list:
        return list(fixed(width), depth);
      case mark::map:
        return list(2 * fixed(width), depth);
      default:
        throw_malformed();
    }
  }

  ByteReader in_;
};

}  // namespace

Packer& Packer::marker(std::size_t byte) {
  out_.push_back(static_cast<char>(byte));
  return *this;
}

Packer& Packer::header(std::uint8_t tiny, std::uint8_t sized, std::size_t size) {
  if (size < tiny_sizes) return marker(tiny + size);
  const int step = size <= 0xFF ? 0 : size <= 0xFFFF ? 1 : 2;
  marker(sized + step);
  put_fixed(out_, size, 1 << step);
  return *this;
}

Packer& Packer::null() {
  return marker(mark::null);
}

Packer& Packer::boolean(bool value) {
  return marker(value ? mark::yes : mark::no);
}

Packer& Packer::integer(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  int step = 0;
  while (sign_extended(bits, 1 << step) != value) ++step;
  if (step > 0 || value < least_tiny_integer) marker(mark::integer + step);
  put_fixed(out_, bits, 1 << step);
  return *this;
}

Packer& Packer::real(double value) {
  marker(mark::real);
  put_fixed(out_, std::bit_cast<std::uint64_t>(value), 8);
  return *this;
}

Packer& Packer::text(std::string_view utf8) {
  header(mark::tiny_text, mark::text, utf8.size());
  out_.append(utf8);
  return *this;
}

Packer& Packer::list(std::size_t size) {
  return header(mark::tiny_list, mark::list, size);
}

Packer& Packer::map(std::size_t size) {
  return header(mark::tiny_map, mark::map, size);
}

Packer& Packer::structure(std::uint8_t tag, std::size_t size) {
  return marker(mark::tiny_structure + size).marker(tag);
}

Packer& Packer::value(const Value& value) {
  switch (value.kind) {
    case ValueKind::null:
      return null();
    case ValueKind::boolean:
      return boolean(value.integer != 0);
    case ValueKind::integer:
      return integer(value.integer);
    case ValueKind::real:
      return real(value.real);
    case ValueKind::text:
      return text(value.text);
    case ValueKind::time:
      pack_time(*this, value.text);
      break;
    case ValueKind::list:
      list(value.items.size());
      for (const Value& item : value.items) this->value(item);
      break;
  }
  return *this;
}

Structure unpack_message(std::string_view bytes) {
  return Unpacker(bytes).message();
}

const Value& entry_of(const Value& map, std::string_view key) {
  static const Value absent;
  for (std::size_t index = 0; index + 1 < map.items.size(); index += 2) {
    if (map.items[index].text == key) return map.items[index + 1];
  }
  return absent;
}

void throw_malformed() {
  throw Error(ErrorKind::target, "the server's reply breaks the Bolt protocol",
              "check that the target's URL names Neo4j's Bolt port");
}

}  // namespace reknit::neo4j
