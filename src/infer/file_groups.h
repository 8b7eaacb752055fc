#pragma once

#include <string>
#include <vector>

#include "infer/file_layout.h"
#include "reknit/options.h"

namespace reknit::infer {

// One file, or numbered parts with the same layout, as one connector reads them.
struct FileGroup {
  std::string name;
  std::string folder;
  std::string regex;
  std::vector<std::string> paths;
  FileLayout layout;
  bool was_named = false;  // By the user, and not found in a folder.
};

// Each source is a file or a folder. A file in a folder that cannot be read earns a warning.
std::vector<FileGroup> find_file_groups(const std::vector<std::string>& sources,
                                        Observer& observer);

// As in "left out a.csv: the file is empty".
void warn_of_left_out(const std::exception& error, Observer& observer);

}  // namespace reknit::infer
