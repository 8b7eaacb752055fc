#pragma once

#include <string>
#include <string_view>

#include "core/schema.h"
#include "core/value.h"

// Packed properties: pairs of a property's id and its packed value, in rising order of id.
namespace reknit {

inline void put_property(std::string& out, PropertyId id, std::string_view packed_value) {
  put_varint(out, index_of(id));
  out.append(packed_value);
}

class PropertyReader {
 public:
  explicit PropertyReader(std::string_view properties) : in_(properties) { next(); }

  bool valid() const { return !value_.empty(); }
  PropertyId id() const { return id_; }
  std::string_view value() const { return value_; }

  void next() {
    value_ = {};
    if (in_.done()) return;
    id_ = static_cast<PropertyId>(in_.varint());
    value_ = take_value(in_);
  }

 private:
  ByteReader in_;
  PropertyId id_{};
  std::string_view value_;
};

// Calls visit(id, first value, second value) for each property that either has. A value that is
// missing is empty.
template <typename Visit>
void zip_properties(std::string_view first, std::string_view second, const Visit& visit) {
  PropertyReader left(first);
  PropertyReader right(second);
  while (left.valid() || right.valid()) {
    const bool in_left = left.valid() && (!right.valid() || left.id() <= right.id());
    const bool in_right = right.valid() && (!left.valid() || right.id() <= left.id());
    visit(in_left ? left.id() : right.id(), in_left ? left.value() : std::string_view(),
          in_right ? right.value() : std::string_view());
    if (in_left) left.next();
    if (in_right) right.next();
  }
}

// Lays later properties over these. Returns whether any value was overridden by another.
bool overlay_properties(std::string& properties, std::string_view later);
// Adds to each set among these properties what the others have in theirs.
void join_sets(std::string& properties, std::string_view others);
void make_sets_lists(std::string& properties);

}  // namespace reknit
