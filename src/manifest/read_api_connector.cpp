#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "core/archive.h"
#include "core/lists.h"
#include "core/text.h"
#include "manifest/connector_kind.h"

namespace reknit::manifest {
namespace {

using Strategy = PageRequest::Strategy;

constexpr std::uint64_t most_retries = 100;
constexpr std::uint64_t most_number = std::uint64_t{1} << 40;
constexpr double most_seconds = 86'400;

// In milliseconds.
std::optional<std::uint64_t> read_seconds(Fields& fields, std::string_view key, double least) {
  const YamlNode* value = fields.find(key);
  if (value == nullptr) return std::nullopt;
  double seconds = -1;
  const char* end = value->text.data() + value->text.size();
  if (std::from_chars(value->text.data(), end, seconds).ptr == end && seconds >= least &&
      seconds <= most_seconds) {
    return std::llround(seconds * 1000);
  }
  fields.error(value->where, fmt::format("'{}' must be a number of seconds", key),
               fmt::format("write a number from {} to {}", least, most_seconds));
  return std::nullopt;
}

// Sorted, since the order of a mapping's keys must not change the connector's hash.
NamePairs sorted(NamePairs pairs) {
  std::stable_sort(pairs.begin(), pairs.end(),
                   [](const auto& left, const auto& right) { return left.first < right.first; });
  return pairs;
}

NamePairs read_paths(Fields& fields, std::string_view key) {
  NamePairs paths;
  for (const auto& [name, path] : fields.pairs(key, "write {name: path}")) {
    paths.emplace_back(name.text, path.text);
  }
  return sorted(std::move(paths));
}

class ApiReader {
 public:
  ApiReader(Fields& fields, const ConnectorContext& context)
      : fields_(fields), problems_(context.problems), folder_(context.folder) {}

  ConnectorReading read() {
    fields_.require("path");
    read_parent();
    read_path();
    read_params();
    read_headers();
    read_http();
    if (const YamlNode* node = fields_.find("pagination")) read_pagination(node);
    api_.annotations = read_annotations(fields_);
    std::string packed = substance();
    if (!api_.http.ca_path.empty()) {
      api_.http.ca_path = std::filesystem::path(folder_) / api_.http.ca_path;
    }
    return {std::move(api_), std::move(packed)};
  }

 private:
  void read_parent() {
    const YamlNode* node = fields_.find("parent");
    if (node == nullptr) return;
    Fields parent(node, Place::api_parent, "connector fields", problems_);
    parent.require("connector fields");
    api_.parent = {parent.name("connector").text, read_paths(parent, "fields")};
    knows_variables_ = parent.is_sound();
  }

  void read_path() {
    const Name path = fields_.name("path");
    api_.path = path.text;
    if (RE2::PartialMatch(path.text, "^([A-Za-z][A-Za-z0-9+.-]*:)?//")) {
      fields_.error(path.where, "'path' must be a path, not a URL",
                    "a manifest holds no address: pass the host with --connection URL");
    }
    std::vector<std::string> known;
    if (api_.parent) {
      for (const auto& field : api_.parent->fields) known.push_back(field.first);
    }
    const RE2 placeholder(R"(\{([^{}]*)\})");
    re2::StringPiece rest(path.text);
    for (std::string name; knows_variables_ && RE2::FindAndConsume(&rest, placeholder, &name);) {
      if (is_among(name, known)) continue;
      const std::string guess = did_you_mean(name, known);
      fields_.error(path.where, fmt::format("nothing fills {{{}}} in 'path'", name),
                    guess.empty() ? "name it in the 'fields' of 'parent'" : guess);
    }
  }

  // Values are sent as they are spelled, so 007 and `no` stay what they are.
  void read_params() {
    for (const auto& [key, value] : fields_.mapping("params")) {
      for (const YamlNode* item : value->is_list() ? value->items : std::vector{value}) {
        if (item->is_scalar()) {
          api_.params.emplace_back(key->text, item->text);
        } else if (!item->is_null()) {
          fields_.error(item->where, "a parameter must be one value or a list of them",
                        "put it in quotes if it has braces, as in '{id}'");
        }
      }
    }
    api_.params = sorted(std::move(api_.params));
  }

  void read_headers() {
    for (const auto& [key, value] : fields_.mapping("headers")) {
      if (value->is_null()) continue;
      if (!value->is_scalar() || !is_fit_header(key->text, value->text)) {
        fields_.error(key->where, "this cannot be sent as a header",
                      "write a name with no spaces or colons, and one line of text");
      }
      api_.http.headers.emplace_back(key->text, value->text);
    }
    api_.http.headers = sorted(std::move(api_.http.headers));
  }

  void read_http() {
    HttpOptions& http = api_.http;
    http.posts = fields_.choice<bool>("method", {{"GET", false}, {"POST", true}}).value_or(false);
    http.timeout_ms = read_seconds(fields_, "timeout", 0.001).value_or(http.timeout_ms);
    if (const Name verify = fields_.name("verify")) {
      const std::optional<bool> flag = parse_flag(verify.text);
      http.verifies = flag.value_or(true);
      if (!flag) http.ca_path = verify.text;
    }
    http.retries = fields_.count("retries", 0, most_retries).value_or(0);
    http.backoff_ms = read_seconds(fields_, "retry_backoff_factor", 0).value_or(http.backoff_ms);
    if (fields_.find("retry_status_forcelist") == nullptr) return;
    http.retried_statuses.clear();
    for (const YamlNode* item : fields_.list("retry_status_forcelist")) {
      if (RE2::FullMatch(item->text, "[2-5][0-9][0-9]")) {
        http.retried_statuses.push_back(std::stoul(item->text));
      } else {
        fields_.error(item->where, "this is not an HTTP status", "write a number such as 503");
      }
    }
  }

  void read_pagination(const YamlNode* node) {
    Fields pagination(node, Place::pagination, "request response", problems_);
    const bool is_request_sound = read_request(pagination.find("request"));
    const bool is_response_sound = read_response(pagination.find("response"));
    if (pagination.is_sound() && is_request_sound && is_response_sound &&
        api_.request.strategy == Strategy::cursor && api_.reply.cursor.empty() &&
        !api_.reply.auto_detects) {
      fields_.error(node->where, "paging by cursor needs 'cursor_path' in 'response'",
                    "give the path of the next cursor in a reply, or set 'auto_detect: true'");
    }
  }

  bool read_request(const YamlNode* node) {
    Fields fields(node, Place::page_request,
                  "strategy page_size offset_param limit_param initial_offset page_param "
                  "per_page_param initial_page cursor_param initial_cursor carry_params",
                  problems_);
    const auto param = [&](std::string_view key, const char* otherwise) {
      const Name name = fields.name(key);
      return name ? name.text : otherwise;
    };
    PageRequest& request = api_.request;
    request.strategy = fields
                           .choice<Strategy>("strategy", {{"offset", Strategy::offset},
                                                          {"page", Strategy::page},
                                                          {"cursor", Strategy::cursor},
                                                          {"link", Strategy::link}})
                           .value_or(Strategy::offset);
    request.page_size = fields.count("page_size", 1, most_number).value_or(request.page_size);
    request.carried = read_paths(fields, "carry_params");
    const std::uint64_t first_offset = fields.count("initial_offset", 0, most_number).value_or(0);
    const std::uint64_t first_page = fields.count("initial_page", 0, most_number).value_or(1);
    if (request.strategy == Strategy::offset) {
      request.place_param = param("offset_param", "offset");
      request.size_param = param("limit_param", "limit");
      request.first_number = first_offset;
    } else if (request.strategy == Strategy::page) {
      request.place_param = param("page_param", "page");
      request.size_param = param("per_page_param", "per_page");
      request.first_number = first_page;
    } else if (request.strategy == Strategy::cursor) {
      request.place_param = param("cursor_param", "cursor");
      request.first_cursor = fields.name("initial_cursor").text;
    }
    return fields.is_sound();
  }

  bool read_response(const YamlNode* node) {
    Fields fields(node, Place::page_response,
                  "records_path has_more_path next_offset_path offset_path total_count_path "
                  "cursor_path next_link_path ok_path error_path batch_metadata_paths auto_detect",
                  problems_);
    api_.reply = {.records = fields.name("records_path").text,
                  .has_more = fields.name("has_more_path").text,
                  .next_offset = fields.name("next_offset_path").text,
                  .offset = fields.name("offset_path").text,
                  .total_count = fields.name("total_count_path").text,
                  .cursor = fields.name("cursor_path").text,
                  .next_link = fields.name("next_link_path").text,
                  .ok = fields.name("ok_path").text,
                  .error = fields.name("error_path").text,
                  .batch_metadata = read_paths(fields, "batch_metadata_paths"),
                  .auto_detects = fields.flag("auto_detect", false)};
    if (!api_.reply.next_link.empty() && api_.request.strategy != Strategy::link) {
      fields.error(fields.where("next_link_path"), "'next_link_path' is for paging by links",
                   "set 'strategy: link' in 'request'");
    }
    return fields.is_sound();
  }

  std::string substance() const {
    // These stop compiling when a field is added, so that none is left out.
    const auto& [path, params, http, request, reply, parent, annotations] = api_;
    const auto& [posts, headers, timeout_ms, verifies, ca_path, retries, backoff_ms, statuses] =
        http;
    const auto& [strategy, page_size, place_param, size_param, first_number, first_cursor,
                 carried] = request;
    const auto& [records, has_more, next_offset, offset, total_count, cursor, next_link, ok, error,
                 batch_metadata, auto_detects] = reply;
    const ApiParent above = parent.value_or(ApiParent());
    Packer packer;
    packer(path, above.connector, substance_of(annotations));
    packer(posts, timeout_ms, verifies, ca_path, retries, backoff_ms, statuses);
    packer(strategy, page_size, place_param, size_param, first_number, first_cursor);
    packer(records, has_more, next_offset, offset, total_count, cursor, next_link, ok, error,
           auto_detects);
    for (const NamePairs* pairs : {&params, &headers, &carried, &batch_metadata, &above.fields}) {
      packer(pairs->size());
      for (const auto& [name, value] : *pairs) packer(name, value);
    }
    return packer.bytes;
  }

  Fields& fields_;
  Problems& problems_;
  const std::string& folder_;
  ApiConnector api_;
  bool knows_variables_ = true;
};

ConnectorReading read_api_connector(Fields& fields, const ConnectorContext& context) {
  return ApiReader(fields, context).read();
}

}  // namespace

const ConnectorKind api_kind = {
    .name = "api",
    .place = Place::api_connector,
    .marks = "path",
    .keys =
        "path method params headers timeout verify retries retry_backoff_factor "
        "retry_status_forcelist row_annotations pagination parent",
    .read = read_api_connector};

void check_parent(const Connector& connector, const std::vector<Connector>& connectors,
                  Position where, Problems& problems) {
  const auto* api = std::get_if<ApiConnector>(&connector.spec);
  if (api == nullptr || !api->parent || api->parent->connector.empty()) return;
  const Connector* parent = parent_of(connector, connectors);
  if (parent == nullptr) {
    return report_unknown_connector({api->parent->connector, where}, connectors, problems);
  }
  if (!std::holds_alternative<ApiConnector>(parent->spec)) {
    return problems.error(where, fmt::format("the parent '{}' reads no API", parent->label()),
                          "name a connector that has a 'path'");
  }
  constexpr int most_ancestors = 16;
  for (int count = 0; parent != nullptr && count < most_ancestors; ++count) {
    parent = parent_of(*parent, connectors);
  }
  if (parent == nullptr) return;
  problems.error(where,
                 fmt::format("the parents of '{}' form a circle, or are more than {}",
                             connector.label(), most_ancestors),
                 "start from a connector that has no 'parent'");
}

}  // namespace reknit::manifest
