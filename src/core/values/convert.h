#pragma once

#include <string>
#include <string_view>

#include "core/record.h"
#include "core/schema.h"

namespace reknit {

struct [[nodiscard]] Conversion {
  enum class Result { value, missing, invalid };
  Result result = Result::value;
  // If invalid: what is wrong and what to try, in static text that holds none of the value.
  std::string_view problem;
};

// Appends the node as a packed value of the property's type. Appends nothing unless it succeeds.
// `decimal` is that of the node's record.
Conversion convert_value(const Node& node, const Property& property, char decimal,
                         std::string& out);

// The same for part of a key. Empty text is missing. An untyped key is text or a number, and a
// whole float is the same key as its integer.
Conversion convert_key(const Node& node, const Property& property, char decimal, std::string& out);

// A node as people would write it: text as it is, and all else as JSON with sorted names.
std::string to_text(const Node& node);

}  // namespace reknit
