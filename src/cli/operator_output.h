#pragma once

#include <string>
#include <vector>

#include "reknit/explanation.h"
#include "reknit/status.h"

// `why`, `status` and `rejects` for people. The lines may hold control characters from the data.
namespace reknit::cli {

std::vector<std::string> lines_of(const Explanation& explanation);
std::vector<std::string> lines_of(const Status& status);
std::string line_of(const Reject& reject, bool with_value);

}  // namespace reknit::cli
