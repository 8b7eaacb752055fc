#include "source/api/api_source.h"

#include <fmt/core.h>

#include <utility>

#include "reknit/error.h"
#include "source/api/listing.h"

namespace reknit {

const ConnectionKind api_connections = {
    {"http", "https"}, "base_url", "https://api.example.com/v1"};

namespace {

std::string path_of(const ApiConnector& api) {
  return api.path.substr(0, api.path.find('?'));
}

// All pages of one connector: those of its one listing, or of one for each record of its parent.
class PageFeed {
 public:
  explicit PageFeed(std::span<const ConnectedApi> lineage)
      : connector_(lineage.front().connector),
        api_(std::get<ApiConnector>(connector_.spec)),
        client_(endpoint_of(lineage.front().connection), api_.http) {
    if (lineage.size() > 1) parent_ = std::make_unique<PageFeed>(lineage.subspan(1));
  }

  const ApiConnector& api() const { return api_; }
  const std::string& label() const { return connector_.label(); }
  std::string version() const { return to_hex(bytes_of(digest_)); }

  // Null after the last.
  std::unique_ptr<Page> next() {
    while (listing_ || start_listing()) {
      if (std::unique_ptr<Page> page = fetch()) {
        add_fields(*page);
        return page;
      }
      if (doubt_.empty()) doubt_ = listing_->doubt();
      digest_ = digest_of(bytes_of(listing_->digest()), hash_of(bytes_of(digest_)));
      listing_.reset();
    }
    return nullptr;
  }

  std::string shortfall() const {
    if (!doubt_.empty() || !parent_) return doubt_;
    const std::string cause =
        parent_->connector_.is_patched() ? "is patched" : parent_->shortfall();
    return cause.empty() ? "" : fmt::format("has a parent, '{}', that {}", parent_->label(), cause);
  }

 private:
  std::unique_ptr<Page> fetch() {
    try {
      return listing_->next();
    } catch (const ApiFailure& failure) {
      const std::string whose =
          parent_ ? fmt::format(" for record {} of '{}'", parent_records_, parent_->label()) : "";
      throw Error(ErrorKind::source,
                  fmt::format("cannot read page {} of {}{}: {}", listing_->page_number(),
                              path_of(api_), whose, failure.problem),
                  failure.hint);
    }
  }

  bool start_listing() {
    if (!parent_ && std::exchange(has_started_, true)) return false;
    while (parent_) {
      if (!parent_page_ || parent_place_ == parent_page_->records().size()) {
        parent_place_ = 0;
        parent_page_ = parent_->next();
        if (!parent_page_) return false;
        continue;
      }
      ++parent_records_;
      if (take_values(*parent_page_->records()[parent_place_++])) break;
    }
    NamePairs texts;
    for (const auto& [name, path] : parent_ ? api_.parent->fields : NamePairs()) {
      texts.emplace_back(name, scalar_text(values_[texts.size()]).value());
    }
    listing_.emplace(api_, client_, first_url(client_.base(), api_, texts));
    return true;
  }

  // False if the parent's record calls for no request, or cannot make one.
  bool take_values(const Node& own) {
    const Node* record =
        merge_fields({&own, &parent_page_->added.root(), &parent_->api_.annotations.node()}, room_);
    values_.clear();
    for (const auto& [name, path] : api_.parent->fields) {
      const Node* value = find_path(*record, path);
      if (value != nullptr && value->kind == NodeKind::null) return false;
      const std::optional<std::string> text = value ? scalar_text(*value) : std::nullopt;
      // However they are encoded, these would make the path another one.
      const bool is_unfit = text && (text->empty() || text == "." || text == "..") &&
                            path_of(api_).find("{" + name + "}") != std::string::npos;
      if (!text || is_unfit) {
        if (doubt_.empty()) {
          doubt_ = fmt::format("made no request for record {} of '{}', which has no usable '{}'",
                               parent_records_, parent_->label(), path);
        }
        return false;
      }
      values_.push_back(*value);
    }
    return true;
  }

  void add_fields(Page& page) const {
    for (std::size_t index = 0; index < values_.size(); ++index) {
      page.added.add_copy(api_.parent->fields[index].first, values_[index]);
    }
    for (const auto& [name, path] : api_.reply.batch_metadata) {
      const Node* value = find_path(page.root(), path);
      if (value != nullptr && child_named(page.added.root(), name) == nullptr) {
        page.added.add(name, *value);
      }
    }
  }

  const Connector& connector_;
  const ApiConnector& api_;
  HttpClient client_;
  std::optional<Listing> listing_;
  bool has_started_ = false;
  std::string doubt_;
  Digest digest_{};

  std::unique_ptr<PageFeed> parent_;
  std::unique_ptr<Page> parent_page_;
  std::size_t parent_place_ = 0;
  std::uint64_t parent_records_ = 0;
  std::vector<Node> values_;  // Scalars of the parent's record, one for each of `fields`.
  std::vector<Node> room_;
};

class PageBlock final : public Block {
 public:
  PageBlock(const ApiConnector& api, std::unique_ptr<Page> page, std::uint64_t records_before)
      : api_(api), page_(std::move(page)), number_(records_before) {
    origin = path_of(api);
    source_bytes = page_->size_bytes();
  }

  void parse(RecordSink& sink) override {
    std::vector<Node> room;
    for (const Node* record : page_->records()) {
      if (record->has_fields()) {
        sink.accept({merge_fields({record, &page_->added.root(), &api_.annotations.node()}, room),
                     ++number_});
      } else {
        sink.reject(++number_, {.reason = "a record must be a JSON object"});
      }
    }
  }

 private:
  const ApiConnector& api_;
  std::unique_ptr<Page> page_;
  std::uint64_t number_;
};

class ApiSource final : public Source {
 public:
  ApiSource(std::span<const ConnectedApi> lineage, Warn warn)
      : feed_(lineage), warn_(std::move(warn)) {}

  std::unique_ptr<Block> next_block() override {
    while (std::unique_ptr<Page> page = feed_.next()) {
      if (page->records().empty()) continue;
      const std::uint64_t before = std::exchange(records_, records_ + page->records().size());
      return std::make_unique<PageBlock>(feed_.api(), std::move(page), before);
    }
    if (!std::exchange(is_finished_, true) && shortfall() != shortfall_before_) {
      warn_(
          fmt::format("records may be missing: the connector '{}' {}", feed_.label(), shortfall()));
    }
    return nullptr;
  }

  std::uint64_t size_bytes() const override { return 0; }
  std::string stamp() const override { return {}; }
  std::string version() const override { return feed_.version(); }
  std::string shortfall() const override { return feed_.shortfall(); }

 private:
  PageFeed feed_;
  Warn warn_;
  std::string shortfall_before_ = feed_.shortfall();  // What the user chose needs no warning.
  std::uint64_t records_ = 0;
  bool is_finished_ = false;
};

}  // namespace

std::unique_ptr<Source> open_api(std::span<const ConnectedApi> lineage, Warn warn) {
  return std::make_unique<ApiSource>(lineage, std::move(warn));
}

std::string shown_request(const ApiConnector& api) {
  std::string text = (api.http.posts ? "POST " : "GET ") + api.path;
  char separator = api.path.find('?') == std::string::npos ? '?' : '&';
  for (const auto& [name, value] : api.params) {
    text += fmt::format("{}{}={}", std::exchange(separator, '&'), name, value);
  }
  if (!api.request.place_param.empty()) text += ", paged by " + api.request.place_param;
  if (api.parent) text += fmt::format(", for each record of '{}'", api.parent->connector);
  return text;
}

}  // namespace reknit
