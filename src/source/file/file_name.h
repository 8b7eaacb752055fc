#pragma once

#include <optional>
#include <string>

#include "core/file_connector.h"
#include "source/text/byte_stream.h"

namespace reknit {

// What a name such as orders.csv.gz tells.
struct FileName {
  std::string stem;
  std::optional<FileFormat> format;
  Compression compression = Compression::none;
};

FileName read_file_name(const std::string& path);
// Editors, spreadsheets and macOS leave these beside the real file.
bool is_side_file(const std::string& name);

// The stated format, or else that of the name. Throws a `source` error if there is neither,
// or if it is Parquet and there is no host to read that.
FileFormat format_of(const std::string& path, const FileOptions& options);

}  // namespace reknit
