#pragma once

#include <memory>
#include <string>

#include "core/file_connector.h"
#include "source/text/record_parser.h"
#include "source/text/splitter.h"

namespace reknit {

// For one JSON document, or several in a row. At `records_path` in each is an array of records
// or a single one.
std::unique_ptr<Splitter> make_json_splitter(std::string path, const std::string& records_path);

ParserFactory json_parsers(const FileOptions& options, const MappedFields& fields);

}  // namespace reknit
