#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "source/api/page.h"

namespace reknit {

// The request without its paging, with a parent's values filled in.
Url first_url(const Url& base, const ApiConnector& api, const NamePairs& values);

// Walks the pages of one request. It ends only where a reply shows that there is no more: anything
// else that stops it is an ApiFailure.
class Listing {
 public:
  Listing(const ApiConnector& api, HttpClient& client, Url first);

  // Null after the last page.
  std::unique_ptr<Page> next();
  // Of the latest request, from 1.
  std::size_t page_number() const { return page_number_; }
  // Why records may have been missed all the same, as in "ended before its total"; or empty.
  const std::string& doubt() const { return doubt_; }
  // Of all the records so far.
  const Digest& digest() const { return digest_; }

 private:
  Url request() const;
  void count(const Page& page);
  bool has_more(const Page& page, const HttpReply& reply);
  bool has_value(const Page& page, const std::string& path, std::string_view key) const;
  std::string link_of(const Page& page, const HttpReply& reply) const;
  void advance(const Page& page, const HttpReply& reply);
  std::uint64_t skipped() const;
  std::string unheeded_sign_of_more(const Page& page) const;

  const PageRequest& request_;
  HttpClient& client_;
  ReplyPaths paths_;

  // The next request.
  Url url_;
  std::uint64_t number_;
  std::string cursor_;
  bool is_finished_ = false;
  bool was_promised_ = false;  // The reply before said that there is more.

  std::size_t page_number_ = 0;
  std::size_t empty_pages_ = 0;  // In a row.
  std::uint64_t records_ = 0;
  std::optional<std::uint64_t> total_;
  std::set<Digest> seen_requests_;
  std::set<Digest> seen_pages_;
  Digest digest_{};
  std::string doubt_;
};

}  // namespace reknit
