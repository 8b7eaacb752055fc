#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/bytes.h"

// Packs small structures. Each lists its fields once, for both directions, in a function
// `fields(Archive&, Type&)` of the namespace reknit.
namespace reknit {

template <typename Type>
concept Number = std::is_integral_v<Type> || std::is_enum_v<Type>;

class Packer {
 public:
  template <typename... Fields>
  void operator()(const Fields&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  void put(const std::string& text) { put_sized(bytes, text); }

  template <typename Item>
  void put(const std::vector<Item>& items) {
    put_varint(bytes, items.size());
    for (const Item& item : items) put(item);
  }

  template <typename Item>
  void put(const std::optional<Item>& item) {
    put(item.has_value());
    if (item) put(*item);
  }

  template <typename Type>
  void put(const Type& value) {
    if constexpr (Number<Type>) {
      put_varint(bytes, static_cast<std::uint64_t>(value));
    } else {
      fields(*this, const_cast<Type&>(value));  // A packer only reads them.
    }
  }
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : in(bytes) {}

  template <typename... Fields>
  void operator()(Fields&... values) {
    (take(values), ...);
  }

  ByteReader in;

 private:
  void take(std::string& text) { text = in.sized(); }

  template <typename Item>
  void take(std::vector<Item>& items) {
    items.clear();
    for (std::uint64_t count = in.varint(); count > 0; --count) take(items.emplace_back());
  }

  template <typename Item>
  void take(std::optional<Item>& item) {
    item.reset();
    if (in.varint() != 0) take(item.emplace());
  }

  template <typename Type>
  void take(Type& value) {
    if constexpr (Number<Type>) {
      value = static_cast<Type>(in.varint());
    } else {
      fields(*this, value);
    }
  }
};

template <typename... Fields>
std::string pack(const Fields&... values) {
  Packer packer;
  packer(values...);
  return std::move(packer.bytes);
}

template <typename Type>
Type unpack(std::string_view bytes) {
  Type value;
  Unpacker{bytes}(value);
  return value;
}

}  // namespace reknit
