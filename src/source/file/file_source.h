#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/file_connector.h"
#include "source/source.h"

namespace reknit {

// The connector's files, by name. Throws a `source` error if there are none.
std::vector<std::string> matching_files(const FileConnector& connector);
// The same in a folder that has these names, which are sorted.
std::vector<std::string> matching_files(const FileConnector& connector,
                                        const std::vector<std::string>& names);

// The one file in the folder that is named after the resource, such as orders.csv.gz.
// Throws a `source` error if there is none or there are several.
std::string file_named_after(const std::string& resource, const std::string& folder);

// None for JSON, and none for a pipe, which can be read only once.
std::vector<std::string> columns_in_header(const std::string& path, const FileOptions& options);

// Reads the files in the given order. `warn` is called from next_block() only.
std::unique_ptr<Source> open_files(std::vector<std::string> paths, FileOptions options,
                                   MappedFields fields, Warn warn);

}  // namespace reknit
