#pragma once

#include <string>
#include <string_view>

#include "core/value.h"

// Writes compact JSON in one fixed spelling, so that equal values give equal bytes.
namespace reknit {

inline constexpr int all_digits = 0;

void put_json_text(std::string& out, std::string_view utf8);
// The shortest spelling that reads back the same, always with a point or an exponent.
void put_json_real(std::string& out, double value, int digits = all_digits);
void put_json_value(std::string& out, const Value& value, int digits = all_digits);

// Appends an object, field by field.
class JsonObject {
 public:
  explicit JsonObject(std::string& out) : out_(out) { out_.push_back('{'); }

  // Starts a field. The caller appends its value to the result.
  std::string& field(std::string_view name);
  JsonObject& text(std::string_view name, std::string_view value);
  JsonObject& number(std::string_view name, std::uint64_t value);
  void close() { out_.push_back('}'); }

 private:
  std::string& out_;
  bool is_empty_ = true;
};

}  // namespace reknit
