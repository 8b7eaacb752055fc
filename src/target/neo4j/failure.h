#pragma once

#include <string>
#include <string_view>

#include "reknit/error.h"
#include "target/address.h"

namespace reknit::neo4j {

// A failure that only the caller can explain further.
class Refusal : public Error {
 public:
  Refusal(const ServerAddress& address, std::string_view code);

  // The last part of Neo4j's status code, as in "IndexAlreadyExists".
  const std::string& title() const { return title_; }

 private:
  std::string title_;
};

// Throws what a FAILURE message means. Its text can quote records, so none of it is passed on.
[[noreturn]] void throw_failure(const ServerAddress& address, std::string_view code,
                                std::string_view message);

}  // namespace reknit::neo4j
