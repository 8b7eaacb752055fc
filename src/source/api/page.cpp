#include "source/api/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "core/bytes.h"
#include "core/json.h"
#include "core/text.h"
#include "source/text/record_parser.h"

namespace reknit {
namespace {

constexpr std::string_view whole_reply = ".";
constexpr Node no_records{.kind = NodeKind::list};

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::uint64_t number = 0;
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

const Node* step_into(const Node& node, std::string_view step) {
  if (node.kind != NodeKind::list) return child_named(node, step);
  std::optional<std::uint64_t> index = parse_count(step);
  for (const Node* item = node.first_child(); index && item != node.next(); item = item->next()) {
    if ((*index)-- == 0) return item;
  }
  return nullptr;
}

// Servers say that all is well with null, false, 0, "", [] or {}.
bool says_something(const Node& value) {
  const bool is_whole = value.kind == NodeKind::integer || value.kind == NodeKind::boolean;
  return is_whole ? value.integer != 0
                  : value.kind == NodeKind::real || !value.text.empty() || value.size > 1;
}

[[noreturn]] void fail_unlike(const std::string& path, std::string_view key, const char* wanted) {
  throw ApiFailure{fmt::format("the reply's '{}' is not {}", path, wanted),
                   fmt::format("check `{}` against a reply", key)};
}

}  // namespace

const Node* find_path(const Node& root, std::string_view path) {
  if (path == whole_reply) return &root;
  if (const Node* literal = step_into(root, path)) return literal;
  const std::size_t point = path.find('.');
  const Node* first = point == path.npos ? nullptr : step_into(root, path.substr(0, point));
  if (first == nullptr || first->kind == NodeKind::null) return first;
  return find_path(*first, path.substr(point + 1));
}

std::optional<std::string> scalar_text(const Node& value) {
  std::string text;
  switch (value.kind) {
    case NodeKind::text:
    case NodeKind::huge_number:
      return std::string(value.text);
    case NodeKind::integer:
      return std::to_string(value.integer);
    case NodeKind::boolean:
      return value.integer != 0 ? "true" : "false";
    case NodeKind::real:
      if (!std::isfinite(value.real)) return std::nullopt;
      put_json_real(text, value.real);
      return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
    default:
      return std::nullopt;
  }
}

ReplyPaths detect_paths(ReplyPaths paths, PageRequest::Strategy strategy, const Node& reply) {
  using enum PageRequest::Strategy;
  const auto detect = [&](std::string& path, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      const Node* value = child_named(reply, name);
      if (!path.empty() || value == nullptr || value->has_fields()) continue;
      if ((value->kind == NodeKind::list) == (&path == &paths.records)) path = name;
    }
  };
  detect(paths.records, {"results", "data", "items", "records", "entries", "rows"});
  detect(paths.has_more, {"has_more", "hasMore"});
  detect(paths.total_count, {"total_count", "total"});
  // Some servers count the page with it, and it would then end the read early.
  const Node* records = find_path(reply, paths.records);
  const Node* count = child_named(reply, "count");
  if (records != nullptr && count != nullptr && count->kind == NodeKind::integer &&
      step_into(*records, std::to_string(count->integer - 1)) == nullptr) {
    detect(paths.total_count, {"count"});
  }
  if (strategy == offset) {
    detect(paths.next_offset, {"next_offset", "nextOffset"});
    detect(paths.offset, {"offset", "skip"});
  } else if (strategy == cursor) {
    detect(paths.cursor, {"next_cursor", "next_page_token", "cursor"});
  }
  return paths;
}

Page::Page(HttpReply& reply)
    : root_(&no_records), size_bytes_(reply.body.size()), has_no_content_(reply.status == 204) {
  if (has_no_content_) return;
  reply.body.append(RecordParser::padding_bytes, ' ');
  std::string problem;
  root_ = reader_->read({reply.body.data(), size_bytes_}, problem);
  if (root_ != nullptr) return;
  const bool is_markup = trim(reply.body).starts_with('<');
  throw ApiFailure{"the reply is not JSON: " + (is_markup ? "it is HTML or XML" : problem),
                   "check the connection's URL and credentials, and the connector's `path`"};
}

void Page::find_records(const ReplyPaths& paths) {
  if (has_no_content_) return;
  // The server's words may repeat the request, credentials and all, so they are not shown.
  constexpr const char* look = "make the request by hand to see what the server says";
  if (const Node* error = value(paths.error); error != nullptr && says_something(*error)) {
    throw ApiFailure{fmt::format("the reply has an error at '{}'", paths.error), look};
  }
  if (!paths.ok.empty() && flag(paths.ok, "ok_path") != true) {
    throw ApiFailure{fmt::format("the reply's '{}' is not true", paths.ok), look};
  }
  if (paths.records.empty() && root_->kind != NodeKind::list) {
    throw ApiFailure{"the reply is not an array of records",
                     "say where they are, with `records_path` in the `response` of `pagination`"};
  }
  const Node* found = paths.records.empty() ? root_ : find_path(*root_, paths.records);
  if (found == nullptr) fail_without(paths.records, "records_path");
  // Null is an empty list to some servers, and to others what goes with an error.
  if (found->kind == NodeKind::null && !(paths.ok + paths.error).empty()) return;
  if (found->has_fields()) return records_.push_back(found);
  if (found->kind != NodeKind::list) fail_unlike(paths.records, "records_path", "an array");
  for (const Node* item = found->first_child(); item != found->next(); item = item->next()) {
    records_.push_back(item);
  }
}

Digest Page::digest_of_records() const {
  std::string bytes;
  for (const Node* record : records_) {
    for (const Node* node = record; node != record->next(); ++node) {
      put_varint(bytes, static_cast<std::uint64_t>(node->kind));
      put_varint(bytes, node->size);
      put_sized(bytes, node->name);
      put_sized(bytes, node->text);
      put_signed(bytes, node->kind == NodeKind::real ? std::bit_cast<std::int64_t>(node->real)
                                                     : node->integer);
    }
  }
  return digest_of(bytes);
}

const Node* Page::value(const std::string& path) const {
  const Node* found = path.empty() ? nullptr : find_path(*root_, path);
  return found == nullptr || found->kind == NodeKind::null ? nullptr : found;
}

std::optional<std::uint64_t> Page::number(const std::string& path, std::string_view key) const {
  const std::string digits = text(path, key);
  const std::optional<std::uint64_t> count = parse_count(digits);
  if (!count && !digits.empty()) fail_unlike(path, key, "a whole number");
  return count;
}

std::optional<bool> Page::flag(const std::string& path, std::string_view key) const {
  const Node* found = value(path);
  if (found == nullptr) return std::nullopt;
  const std::string word = to_lower_ascii(scalar_text(*found).value_or(""));
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  fail_unlike(path, key, "true or false");
}

std::string Page::text(const std::string& path, std::string_view key) const {
  const Node* found = value(path);
  if (found == nullptr || (found->kind == NodeKind::boolean && found->integer == 0)) return {};
  const std::optional<std::string> spelled = scalar_text(*found);
  if (!spelled) fail_unlike(path, key, "text or a number");
  return *spelled;
}

std::string Page::guess_for(const std::string& path) const {
  if (find_path(*root_, path) != nullptr) return {};
  const Node* holder = root_;
  std::string_view rest = path;
  std::string_view step = rest.substr(0, rest.find('.'));
  while (const Node* below = step_into(*holder, step)) {
    holder = below;
    rest.remove_prefix(std::min(step.size() + 1, rest.size()));
    step = rest.substr(0, rest.find('.'));
  }
  constexpr std::size_t most_names = 100;
  std::vector<std::string> names;
  for (const Node* field = holder->first_child();
       holder->has_fields() && field != holder->next() && names.size() < most_names;
       field = field->next()) {
    names.emplace_back(field->name);
  }
  return did_you_mean(step, names);
}

std::string Page::field_that_points_on() const {
  for (const Node* node = root_; node != root_->next(); ++node) {
    if (!records_.empty() && node == records_.front()) node = records_.back()->next();
    if (node == root_->next()) break;
    const std::string name = to_lower_ascii(node->name);
    const bool is_named_so =
        name.starts_with("next") || name.ends_with("cursor") || name == "after";
    if (is_named_so && says_something(*node)) return std::string(node->name);
  }
  return {};
}

void Page::fail_without(const std::string& path, std::string_view key) const {
  const std::string guess = guess_for(path);
  throw ApiFailure{fmt::format("the reply has no '{}', which is the `{}`", path, key),
                   guess.empty() ? "give the names that lead to it, with points between" : guess};
}

}  // namespace reknit
