#pragma once

#include <string>

#include "reknit/infer.h"

// What `infer` prints.
namespace reknit::cli {

// The `load` that comes next, quoted for a shell.
std::string next_command(const std::string& program, const std::string& manifest_path,
                         const InferredManifest& inferred);
// A table of what each source became, and then the next command.
std::string summary_of(const InferredManifest& inferred, const std::string& manifest_path,
                       const std::string& command);
std::string json_of(const InferredManifest& inferred, const std::string& command);

}  // namespace reknit::cli
