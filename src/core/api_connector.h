#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/expression.h"

namespace reknit {

struct PageRequest {
  enum class Strategy : std::uint8_t { offset, page, cursor, link };

  Strategy strategy = Strategy::link;
  std::uint64_t page_size = 100;
  std::string place_param;  // Sends the offset, the page's number or the cursor.
  std::string size_param;
  std::uint64_t first_number = 0;  // The first offset, or the first page's number.
  std::string first_cursor;
  NamePairs carried;  // A parameter, and the path of its value in the reply before.
};

// Dotted paths into a reply. One that is not set is empty.
struct ReplyPaths {
  std::string records;
  std::string has_more;
  std::string next_offset;
  std::string offset;
  std::string total_count;
  std::string cursor;
  std::string next_link;
  std::string ok;
  std::string error;
  NamePairs batch_metadata;  // A field for the records, and its path.
  bool auto_detects = false;
};

struct ApiParent {
  std::string connector;
  NamePairs fields;  // A variable, and its path in the parent's record.
};

struct HttpOptions {
  bool posts = false;
  NamePairs headers;
  std::uint64_t timeout_ms = 60'000;
  bool verifies = true;
  std::string ca_path;  // In place of the system's authorities.
  std::uint64_t retries = 0;
  std::uint64_t backoff_ms = 100;
  std::vector<std::uint64_t> retried_statuses = {429, 500, 502, 503, 504};
};

struct ApiConnector {
  std::string path;
  NamePairs params;  // A name may repeat.
  HttpOptions http;
  PageRequest request;
  ReplyPaths reply;
  std::optional<ApiParent> parent;
  Literal annotations;  // An object, or null.
};

// False if it would break out of its line.
bool is_fit_header(std::string_view name, std::string_view value);

}  // namespace reknit
