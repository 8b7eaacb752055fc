#pragma once

#include <string>
#include <vector>

#include "infer/design.h"
#include "infer/survey.h"

namespace reknit::infer {

// The manifest as a person would lay it out, with comments.
std::string manifest_text(const std::string& name, const Survey& survey,
                          const std::vector<Design>& designs);

}  // namespace reknit::infer
