#include "source/api/listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.h"

namespace reknit {
namespace {

using Strategy = PageRequest::Strategy;

[[noreturn]] void fail_to_advance(std::string_view sign) {
  throw ApiFailure{fmt::format("the paging does not advance: {}", sign),
                   "check the `strategy`, the parameters and the paths of `pagination`"};
}

}  // namespace

Url first_url(const Url& base, const ApiConnector& api, const NamePairs& values) {
  const std::string target = filled_path(api.path, values);
  const std::size_t mark = std::min(target.find('?'), target.size());
  const std::string path = target.substr(0, mark);
  Url url{base.origin, base.path + (path.starts_with('/') ? "" : "/") + path,
          target.substr(std::min(mark + 1, target.size()))};
  for (const auto& [name, value] : api.params) url.add_param(name, filled(value, values));
  return url;
}

Listing::Listing(const ApiConnector& api, HttpClient& client, Url first)
    : request_(api.request),
      client_(client),
      paths_(api.reply),
      url_(std::move(first)),
      number_(request_.first_number),
      cursor_(request_.first_cursor) {}

std::unique_ptr<Page> Listing::next() {
  if (is_finished_) return nullptr;
  const Url url = request();
  if (!seen_requests_.insert(digest_of(url.text())).second) {
    fail_to_advance("it leads to a page that has been read");
  }
  if (++page_number_ > limits::pages) {
    throw ApiFailure{fmt::format("there are more than {} pages", limits::pages),
                     "raise `page_size`, or check what should end the paging"};
  }
  HttpReply reply = client_.fetch(url);
  auto page = std::make_unique<Page>(reply);
  if (page_number_ == 1 && paths_.auto_detects) {
    paths_ = detect_paths(paths_, request_.strategy, page->root());
  }
  page->find_records(paths_);
  count(*page);
  if (reply.status == 204 && was_promised_) {
    throw ApiFailure{"the reply is empty, though the one before said that there is more"};
  }

  is_finished_ = reply.status == 204 || !has_more(*page, reply);
  if (!is_finished_) {
    advance(*page, reply);
  } else if (total_ && skipped() + records_ < *total_) {
    doubt_ = fmt::format("ended after {} of the {} records that the server counts",
                         skipped() + records_, *total_);
  } else if (reply.status == 206 && request_.strategy == Strategy::link && page_number_ == 1) {
    doubt_ = "got part of the records (HTTP 206), and no link to the rest";
  } else if (!reply.next_link.empty() && !page->records().empty() && !total_) {
    doubt_ = "ended at a page whose Link header names a next one";
  } else if (const std::string field = unheeded_sign_of_more(*page); !field.empty()) {
    doubt_ = fmt::format("ended at its first page, whose '{}' may lead to a next one", field);
  }
  return page;
}

Url Listing::request() const {
  Url url = url_;
  if (request_.strategy == Strategy::offset || request_.strategy == Strategy::page) {
    url.set_param(request_.place_param, std::to_string(number_));
    url.set_param(request_.size_param, std::to_string(request_.page_size));
  } else if (!cursor_.empty()) {
    url.set_param(request_.place_param, cursor_);
  }
  return url;
}

void Listing::count(const Page& page) {
  records_ += page.records().size();
  empty_pages_ = page.records().empty() ? empty_pages_ + 1 : 0;
  if (empty_pages_ > limits::empty_pages_in_a_row) {
    fail_to_advance(fmt::format("over {} pages in a row are empty", limits::empty_pages_in_a_row));
  }
  if (page.records().empty()) return;
  const Digest digest = page.digest_of_records();
  if (!seen_pages_.insert(digest).second) fail_to_advance("an earlier page had the same records");
  digest_ = digest_of(bytes_of(digest), hash_of(bytes_of(digest_)));

  const std::optional<std::uint64_t> total = page.number(paths_.total_count, "total_count_path");
  const bool is_by_place = !request_.size_param.empty();
  // A removal moves the later records up, and one of them onto a page that has been read.
  if (is_by_place && total && total_ && *total < *total_) {
    doubt_ = "lost records at the server while it was read, so that the pages shifted";
  }
  if (total) total_ = total;
}

bool Listing::has_more(const Page& page, const HttpReply& reply) {
  was_promised_ = true;
  if (!paths_.has_more.empty()) {
    const std::optional<bool> flag = page.flag(paths_.has_more, "has_more_path");
    if (!flag) page.fail_without(paths_.has_more, "has_more_path");
    return *flag;
  }
  if (!paths_.next_offset.empty()) return has_value(page, paths_.next_offset, "next_offset_path");
  if (!paths_.offset.empty() && !paths_.total_count.empty()) {
    const auto offset = page.number(paths_.offset, "offset_path");
    const auto total = page.number(paths_.total_count, "total_count_path");
    if (!offset) page.fail_without(paths_.offset, "offset_path");
    if (!total) page.fail_without(paths_.total_count, "total_count_path");
    // Where offsets start at 1, so may the server's.
    const bool may_count_from_one = request_.first_number == 1 && !page.records().empty();
    return *offset + page.records().size() < *total + (may_count_from_one ? 1 : 0);
  }
  if (!paths_.cursor.empty()) return has_value(page, paths_.cursor, "cursor_path");
  if (request_.strategy == Strategy::link) return !link_of(page, reply).empty();

  was_promised_ = false;
  if (page.records().empty()) return false;
  if (request_.strategy == Strategy::cursor) {
    doubt_ = "found no cursor in the reply, and has no `cursor_path`";
    return false;
  }
  // Some servers answer 404 past the last page.
  return request_.strategy == Strategy::offset || !total_ || skipped() + records_ < *total_;
}

// A path that leads nowhere looks just like a last page.
std::string Listing::unheeded_sign_of_more(const Page& page) const {
  const bool is_told_the_end = !paths_.has_more.empty() || total_;
  if (page_number_ > 1 || is_told_the_end || !was_promised_) return {};
  for (const std::string& path : {paths_.cursor, paths_.next_offset, paths_.next_link}) {
    if (!path.empty() && find_path(page.root(), path) != nullptr) return {};
  }
  return page.field_that_points_on();
}

// A misspelled path would make the first page the last.
bool Listing::has_value(const Page& page, const std::string& path, std::string_view key) const {
  if (page_number_ == 1 && !page.guess_for(path).empty()) page.fail_without(path, key);
  return !page.text(path, key).empty();
}

std::string Listing::link_of(const Page& page, const HttpReply& reply) const {
  if (paths_.next_link.empty() || !has_value(page, paths_.next_link, "next_link_path")) {
    return reply.next_link;
  }
  return page.text(paths_.next_link, "next_link_path");
}

void Listing::advance(const Page& page, const HttpReply& reply) {
  if (request_.strategy == Strategy::link) {
    const std::string link = link_of(page, reply);
    if (link.empty()) fail_to_advance("the reply says that there is more, and gives no link");
    url_ = next_url(reply.url, link, "the link to the next page");
  } else if (request_.strategy == Strategy::cursor) {
    cursor_ = page.text(paths_.cursor, "cursor_path");
    if (cursor_.empty()) fail_to_advance("the reply says that there is more, and gives no cursor");
  } else if (request_.strategy == Strategy::page) {
    ++number_;
  } else if (const auto offset = page.number(paths_.next_offset, "next_offset_path")) {
    if (*offset <= number_) fail_to_advance("the next offset is not past this one");
    number_ = *offset;
  } else {
    // A server may give fewer than it was asked for, and a whole step would skip the others.
    number_ += page.records().empty() ? request_.page_size : page.records().size();
  }
  for (const auto& [param, path] : request_.carried) {
    const std::string value = page.text(path, "carry_params");
    if (!value.empty()) url_.set_param(param, value);
  }
}

// The records before the first that is asked for.
std::uint64_t Listing::skipped() const {
  if (request_.strategy != Strategy::page)
    return request_.first_number > 1 ? request_.first_number : 0;
  return (std::max<std::uint64_t>(request_.first_number, 1) - 1) * request_.page_size;
}

}  // namespace reknit
