#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/record.h"

namespace reknit {

// Reads JSON that is not from a file, by the same rules and limits as JSON that is.
class JsonReader {
 public:
  virtual ~JsonReader() = default;
  // Any one value, which lasts until the next call. Null if the text is no such thing, and then
  // `problem` says why without quoting it. At least RecordParser::padding_bytes follow the text.
  virtual const Node* read(std::string_view text, std::string& problem) = 0;
};

std::unique_ptr<JsonReader> make_json_reader();

}  // namespace reknit
