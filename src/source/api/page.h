#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/api_connector.h"
#include "core/hash.h"
#include "source/added_fields.h"
#include "source/api/http_client.h"
#include "source/text/json_value.h"

namespace reknit {

// A field by its literal name, or else by a dotted path. Null if it is absent, but not if it is
// null.
const Node* find_path(const Node& root, std::string_view path);
// Text as it is, and a number or a boolean as JSON spells it. Nothing for any other value.
std::optional<std::string> scalar_text(const Node& value);

// The paths, with those that are not set filled in from the usual names that the reply has.
ReplyPaths detect_paths(ReplyPaths paths, PageRequest::Strategy strategy, const Node& reply);

// One reply, parsed. Whatever is wrong with it is an ApiFailure.
class Page {
 public:
  explicit Page(HttpReply& reply);

  const Node& root() const { return *root_; }
  std::size_t size_bytes() const { return size_bytes_; }
  // Refuses a reply that reports a failure or lacks the records.
  void find_records(const ReplyPaths& paths);
  const std::vector<const Node*>& records() const { return records_; }
  Digest digest_of_records() const;

  // These take a path and the key that set it. Nothing if the value is absent or null.
  std::optional<std::uint64_t> number(const std::string& path, std::string_view key) const;
  std::optional<bool> flag(const std::string& path, std::string_view key) const;
  // Empty in place of nothing.
  std::string text(const std::string& path, std::string_view key) const;
  // A hint, if the path is absent and a slip away from one that is there.
  std::string guess_for(const std::string& path) const;
  // The name of a field beside the records that looks like a cursor or a link, and has a value.
  std::string field_that_points_on() const;
  [[noreturn]] void fail_without(const std::string& path, std::string_view key) const;

  // For each of its records.
  AddedFields added;

 private:
  const Node* value(const std::string& path) const;

  std::unique_ptr<JsonReader> reader_ = make_json_reader();
  const Node* root_ = nullptr;
  std::size_t size_bytes_;
  bool has_no_content_;
  std::vector<const Node*> records_;
};

}  // namespace reknit
