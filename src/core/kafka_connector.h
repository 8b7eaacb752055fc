#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/expression.h"

namespace reknit {

struct KafkaConnector {
  std::vector<std::string> topics;
  std::string group;
  bool starts_at_latest = false;
  std::uint64_t idle_ms = 2000;
  std::optional<std::uint64_t> max_wait_ms;
  std::uint64_t poll_timeout_ms = 500;
  bool includes_headers = false;
  Literal annotations;  // An object, or null.
};

}  // namespace reknit
