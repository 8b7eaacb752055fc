#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

// PackStream, the encoding of Bolt's messages.
namespace reknit::neo4j {

// Appends to bytes that it does not own. A list, a map or a structure is its header and then as
// many values as that announces; a map's keys are texts.
class Packer {
 public:
  explicit Packer(std::string& out) : out_(out) {}

  Packer& null();
  Packer& boolean(bool value);
  Packer& integer(std::int64_t value);
  Packer& real(double value);
  Packer& text(std::string_view utf8);
  Packer& list(std::size_t size);
  Packer& map(std::size_t size);
  Packer& structure(std::uint8_t tag, std::size_t size);
  // A time becomes a Date, a LocalDateTime or a DateTime.
  Packer& value(const Value& value);

 private:
  Packer& marker(std::size_t byte);
  Packer& header(std::uint8_t tiny, std::uint8_t sized, std::size_t size);

  std::string& out_;
};

// A message, or any other structure.
struct Structure {
  std::uint8_t tag = 0;
  std::vector<Value> fields;
};

// A map comes back as a list of its keys and values in turn, bytes as hex text, and a structure
// within a field as to_value() has it. Throws a `target` error for malformed bytes.
Structure unpack_message(std::string_view bytes);

// A null if the map has no such key.
const Value& entry_of(const Value& map, std::string_view key);

[[noreturn]] void throw_malformed();

}  // namespace reknit::neo4j
