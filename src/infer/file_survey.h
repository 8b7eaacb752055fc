#pragma once

#include <string>
#include <vector>

#include "infer/survey.h"
#include "reknit/infer.h"

namespace reknit::infer {

// The files and folders as tables, with the keys and references that their values bear out.
Survey survey_files(const std::vector<std::string>& sources, const InferOptions& options,
                    Observer& observer);

}  // namespace reknit::infer
