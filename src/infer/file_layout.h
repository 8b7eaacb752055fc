#pragma once

#include <string>
#include <vector>

#include "core/file_connector.h"

namespace reknit::infer {

// What the start of a file tells of how to read it.
struct FileLayout {
  FileOptions options;               // With `format` always set, and `delimiter` for CSV.
  std::vector<std::string> columns;  // Of CSV. Those with a name come in a record's order.
  bool has_header = true;
  // JSON: the first array of objects in the first object. It may or may not hold the records.
  std::string inner_array;

  bool is_csv() const { return options.delimiter.has_value(); }
};

inline constexpr std::string_view fallback_encoding = "windows-1252";

// Throws a `source` error if the file cannot be read or is not text.
FileLayout find_layout(const std::string& path);

}  // namespace reknit::infer
