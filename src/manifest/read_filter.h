#pragma once

#include <vector>

#include "core/expression.h"
#include "manifest/problems.h"
#include "manifest/yaml.h"

namespace reknit::manifest {

// A plain scalar is null, a boolean or a number if it reads as one, and otherwise text.
Literal read_literal(const YamlNode& node);

// Reads one filter, or a list of filters that must all hold. Adds each field that it tests to
// `tested`, for the caller to check.
Filter read_filter(const YamlNode& node, std::vector<Name>& tested, Problems& problems);

}  // namespace reknit::manifest
