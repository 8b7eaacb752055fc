#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "core/value.h"
#include "core/values/encodings.h"
#include "core/values/spelling.h"

namespace re2 {
class RE2;
}

namespace reknit {

inline constexpr Flaw lacks_required = "it is missing, and the property is `required`";

// What a property asks of its values, or of each item of a list, beyond their type.
struct ValueRules {
  bool is_required = false;
  bool is_union = false;  // Its lists add up, where others override.
  // These are packed values of the property's type, and empty if there is no such rule.
  std::string least;
  std::string most;
  std::set<std::string, std::less<>> choices;
  std::string pattern;
  std::shared_ptr<const re2::RE2> compiled_pattern;
  std::string date_format;
  Encoding encoding;

  // Why the pattern is no regular expression; empty if it is one.
  std::string set_pattern(std::string text);
  // Which rule the packed value breaks. `scratch` lends its memory.
  [[nodiscard]] Flaw check(std::string_view packed, Value& scratch) const;
};

}  // namespace reknit
