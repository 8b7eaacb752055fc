#pragma once

#include <string>
#include <vector>

#include "core/connection.h"
#include "reknit/infer.h"

namespace reknit::infer {

struct DatabaseSource {
  Connection connection;
  InferredConnection for_runs;
  std::string file;  // Of SQLite.
};

struct Sources {
  std::vector<DatabaseSource> databases;  // Each has a proxy if there are several.
  std::vector<std::string> files;         // And folders.
};

// Throws a `manifest` error, which quotes no URL, for one that is neither.
Sources sort_sources(const std::vector<std::string>& given);

}  // namespace reknit::infer
