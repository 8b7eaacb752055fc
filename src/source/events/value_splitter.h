#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace reknit::events {

// Finds the JSON objects in lines, where one may span several or share one, and may be broken.
class ValueSplitter {
 public:
  // The text is padded for the parser, and is empty for a value that is too large.
  using Visit = std::function<void(std::string_view text, std::uint64_t line)>;

  explicit ValueSplitter(Visit visit) : visit_(std::move(visit)) {}

  bool is_between_values() const { return depth_ == 0; }
  void feed(std::string_view line, std::uint64_t number);
  // Gives up on the value that has begun, if any.
  void flush();

 private:
  // Returns how much of the text belongs to the value.
  std::size_t take_value(std::string_view text);
  void emit();

  Visit visit_;
  std::string value_;
  std::size_t depth_ = 0;
  std::uint64_t first_line_ = 0;
  std::size_t indent_ = 0;
  char last_mark_ = 0;
  bool is_too_large_ = false;
};

}  // namespace reknit::events
