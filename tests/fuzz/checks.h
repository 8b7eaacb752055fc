#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/record.h"
#include "reknit/error.h"

namespace reknit::fuzz {

void require(bool holds, std::string_view property);
void require_equal(std::string_view left, std::string_view right, std::string_view property);
// Its nodes nest properly, and within the limit on depth.
void require_sound(const Node& record);

// The message of the error that it throws, which must be of that kind. Empty if it throws none.
std::string refusal_of(ErrorKind kind, const std::function<void()>& action);

// The text in those quotes, with each quote in it doubled.
std::string in_quotes(std::string_view text, char quote);

// A path from which the bytes can be read once, with no disk.
class Piped {
 public:
  explicit Piped(std::string_view bytes);
  Piped(const Piped&) = delete;
  Piped& operator=(const Piped&) = delete;
  ~Piped();

  std::string path() const;

 private:
  int descriptor_ = -1;
};

}  // namespace reknit::fuzz
