#include "core/bytes.h"

#include "reknit/error.h"

namespace reknit {

std::string after_prefix(std::string_view prefix) {
  std::string key(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  ++key.back();
  return key;
}

void throw_damaged() {
  throw Error(ErrorKind::internal, "stored data ends in the middle of a field");
}

}  // namespace reknit
