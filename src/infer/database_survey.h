#pragma once

#include <string>
#include <vector>

#include "core/connection.h"
#include "infer/survey.h"

namespace reknit::infer {

// The tables of these schemas, with the keys that the catalog declares. `proxy` may be empty.
Survey survey_database(const Connection& connection, const std::string& proxy,
                       const std::vector<std::string>& schemas, Observer& observer);

}  // namespace reknit::infer
