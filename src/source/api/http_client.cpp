#include "source/api/http_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <new>
#include <thread>

#include "core/ca_bundle.h"
#include "core/limits.h"
#include "core/lists.h"
#include "core/text.h"

namespace reknit {

struct HttpClient::Transfer {
  HttpReply reply;
  CURLcode code = CURLE_OK;
  std::array<char, CURL_ERROR_SIZE> error{};
  std::size_t header_bytes = 0;
  bool is_too_large = false;
  bool is_abroad = false;  // It has left the endpoint's origin.

  static std::size_t take_body(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    transfer.is_too_large = transfer.reply.body.size() + size > limits::reply_bytes;
    if (transfer.is_too_large) return 0;
    transfer.reply.body.append(bytes, size);
    return size;
  }

  static std::size_t take_header(char* /*bytes*/, std::size_t /*one*/, std::size_t size,
                                 void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    transfer.is_too_large = (transfer.header_bytes += size) > limits::reply_header_bytes;
    return transfer.is_too_large ? 0 : size;
  }
};

namespace {

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

// Of a name that repeats, in any case, the last counts.
HeaderList list_of(const NamePairs& headers) {
  std::map<std::string, std::string> lines;
  for (const auto& [name, value] : headers) {
    // To libcurl, nothing after a colon means no header, and a semicolon means an empty one.
    lines[to_lower_ascii(name)] =
        trim(value).empty() ? name + ";" : fmt::format("{}: {}", name, value);
  }
  curl_slist* list = nullptr;
  for (const auto& line : lines) list = curl_slist_append(list, line.second.c_str());
  return {list, curl_slist_free_all};
}

std::vector<std::string> headers_named(CURL* curl, const char* name) {
  std::vector<std::string> values;
  curl_header* header = nullptr;
  while (curl_easy_header(curl, name, values.size(), CURLH_HEADER, -1, &header) == CURLHE_OK) {
    values.emplace_back(header->value);
  }
  return values;
}

std::string next_link_of(CURL* curl) {
  for (const std::string& header : headers_named(curl, "Link")) {
    const std::optional<std::string> link = next_link_in(header);
    if (link && !link->empty()) return *link;
    // To pass over it would be to take this page for the last.
    if (!link && to_lower_ascii(header).find("next") != std::string::npos) {
      throw ApiFailure{"the reply's Link header is malformed", R"(it should be <URL>; rel="next")"};
    }
  }
  return {};
}

bool is_redirect(long status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

// 202 and the like promise records, and do not give them.
bool is_success(long status) {
  return status == 200 || status == 201 || status == 203 || status == 204 || status == 206;
}

bool may_pass(CURLcode code) {
  constexpr std::array passing = {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT,
                                  CURLE_PARTIAL_FILE,         CURLE_OPERATION_TIMEDOUT,
                                  CURLE_GOT_NOTHING,          CURLE_SEND_ERROR,
                                  CURLE_RECV_ERROR,           CURLE_HTTP2,
                                  CURLE_HTTP2_STREAM,         CURLE_SSL_CONNECT_ERROR};
  return is_among(code, passing);
}

}  // namespace

Url next_url(const Url& from, const std::string& reference, std::string_view what) {
  const std::optional<Url> url = from.resolve(reference);
  if (!url) throw ApiFailure{fmt::format("{} is no http or https URL", what)};
  if (from.is_secure() && !url->is_secure()) {
    throw ApiFailure{
        fmt::format("{} leads from https to {}, and is not followed", what, url->origin),
        "a server behind a proxy may need to be told its public address"};
  }
  return *url;
}

HttpClient::HttpClient(ApiEndpoint endpoint, const HttpOptions& options)
    : endpoint_(std::move(endpoint)), options_(options), curl_(curl_easy_init()) {
  if (curl_ == nullptr) throw std::bad_alloc();
}

HttpClient::~HttpClient() {
  curl_easy_cleanup(curl_);
}

HttpReply HttpClient::fetch(const Url& url) {
  constexpr std::uint64_t longest_wait_ms = limits::retry_wait_seconds * 1000;
  std::uint64_t backoff_ms = options_.backoff_ms;
  for (std::uint64_t tries = 1;; ++tries) {
    Transfer transfer;
    follow(url, transfer);
    const auto& statuses = options_.retried_statuses;
    const bool is_listed = std::count(statuses.begin(), statuses.end(), transfer.reply.status) > 0;
    if (transfer.code == CURLE_OK && is_success(transfer.reply.status) && !is_listed) {
      transfer.reply.next_link = next_link_of(curl_);
      return std::move(transfer.reply);
    }

    ApiFailure failure = failure_of(transfer);
    if (transfer.code == CURLE_OK ? !is_listed : !may_pass(transfer.code))
      throw ApiFailure(failure);
    if (tries > options_.retries) {
      if (tries > 1) failure.problem += fmt::format(", at the last of {} tries", tries);
      if (failure.hint.empty()) failure.hint = "run it again, or raise the connector's `retries`";
      throw ApiFailure(failure);
    }
    curl_off_t asked_seconds = 0;
    curl_easy_getinfo(curl_, CURLINFO_RETRY_AFTER, &asked_seconds);
    if (asked_seconds > static_cast<curl_off_t>(limits::retry_wait_seconds)) {
      throw ApiFailure{
          fmt::format("{}, and asks to be left alone for {} seconds", failure.problem,
                      asked_seconds),
          fmt::format("a run waits {} at most; run it again later", limits::retry_wait_seconds)};
    }
    backoff_ms = std::min(backoff_ms, longest_wait_ms);
    const std::uint64_t asked_ms = std::max<curl_off_t>(asked_seconds, 0) * 1000;
    std::this_thread::sleep_for(std::chrono::milliseconds(std::max(backoff_ms, asked_ms)));
    backoff_ms *= 2;
  }
}

// libcurl could do this, but it would keep all headers but Authorization and Cookie on the way.
void HttpClient::follow(Url url, Transfer& transfer) {
  bool posts = options_.posts;
  for (std::size_t redirects = 0; redirects <= limits::redirects; ++redirects) {
    // Another server does not get to choose a request that carries the credentials.
    transfer = {.reply = {.url = url},
                .is_abroad = transfer.is_abroad || url.origin != endpoint_.base.origin};
    send(url, posts, transfer);
    const std::vector<std::string> location = headers_named(curl_, "Location");
    if (transfer.code != CURLE_OK || !is_redirect(transfer.reply.status) || location.empty())
      return;
    url = next_url(url, location.front(), "a redirect");
    posts = posts && transfer.reply.status >= 307;
  }
  throw ApiFailure{fmt::format("it was redirected more than {} times", limits::redirects),
                   "check the connection's URL and the connector's `path`"};
}

void HttpClient::send(Url url, bool posts, Transfer& transfer) {
  using Login = ApiEndpoint::Login;
  // Forgets the options, and keeps the connection.
  curl_easy_reset(curl_);
  NamePairs headers = {{"Accept", "application/json"}};
  if (!transfer.is_abroad) {
    url.add_missing_params(endpoint_.query);
    headers.insert(headers.end(), options_.headers.begin(), options_.headers.end());
    if (endpoint_.login == Login::header) {
      headers.emplace_back(endpoint_.name, endpoint_.secret);
    } else if (endpoint_.login != Login::none) {
      curl_easy_setopt(curl_, CURLOPT_HTTPAUTH,
                       endpoint_.login == Login::basic ? CURLAUTH_BASIC : CURLAUTH_DIGEST);
      curl_easy_setopt(curl_, CURLOPT_USERNAME, endpoint_.name.c_str());
      curl_easy_setopt(curl_, CURLOPT_PASSWORD, endpoint_.secret.c_str());
    }
  }
  const HeaderList list = list_of(headers);
  curl_easy_setopt(curl_, CURLOPT_URL, url.text().c_str());
  curl_easy_setopt(curl_, CURLOPT_HTTPHEADER, list.get());
  curl_easy_setopt(curl_, CURLOPT_USERAGENT, "reknit");
  curl_easy_setopt(curl_, CURLOPT_ACCEPT_ENCODING, "");  // All that it can unpack.
  if (posts) curl_easy_setopt(curl_, CURLOPT_POSTFIELDS, "");
  curl_easy_setopt(curl_, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl_, CURLOPT_TIMEOUT_MS, static_cast<long>(options_.timeout_ms));
  if (!options_.verifies) {
    curl_easy_setopt(curl_, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(curl_, CURLOPT_SSL_VERIFYHOST, 0L);
  } else if (!options_.ca_path.empty()) {
    curl_easy_setopt(curl_, CURLOPT_CAINFO, options_.ca_path.c_str());
    curl_easy_setopt(curl_, CURLOPT_CAPATH, nullptr);
  } else if (const char* bundle = system_ca_bundle()) {
    curl_easy_setopt(curl_, CURLOPT_CAINFO, bundle);
  }
  curl_easy_setopt(curl_, CURLOPT_ERRORBUFFER, transfer.error.data());
  curl_easy_setopt(curl_, CURLOPT_WRITEFUNCTION, Transfer::take_body);
  curl_easy_setopt(curl_, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl_, CURLOPT_HEADERFUNCTION, Transfer::take_header);
  curl_easy_setopt(curl_, CURLOPT_HEADERDATA, &transfer);

  transfer.code = curl_easy_perform(curl_);
  curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
  // Closing the connection may use these, when the transfer is long gone.
  curl_easy_setopt(curl_, CURLOPT_ERRORBUFFER, nullptr);
  curl_easy_setopt(curl_, CURLOPT_HTTPHEADER, nullptr);
}

ApiFailure HttpClient::failure_of(const Transfer& transfer) const {
  if (transfer.is_too_large) {
    if (transfer.header_bytes > limits::reply_header_bytes) {
      return {fmt::format("the reply's headers are over {} KiB", limits::reply_header_bytes >> 10)};
    }
    return {fmt::format("the reply is over {} MiB", limits::reply_bytes >> 20),
            "ask for smaller pages, with `pagination` and its `page_size`"};
  }
  if (transfer.code != CURLE_OK) {
    return {transfer.error[0] != 0 ? transfer.error.data() : curl_easy_strerror(transfer.code),
            transfer.code == CURLE_OPERATION_TIMEDOUT ? "raise the connector's `timeout`"
            : transfer.code == CURLE_PEER_FAILED_VERIFICATION
                ? "if the server has its own authority, set `verify` to that certificate's file"
                : ""};
  }
  const long status = transfer.reply.status;
  ApiFailure failure{fmt::format("{} answered HTTP {}", transfer.reply.url.origin, status)};
  if (status == 404) failure.hint = "check the connection's URL and the connector's `path`";
  if (status != 401 && status != 403) return failure;
  failure.hint = transfer.is_abroad
                     ? fmt::format(
                           "credentials go only to {}; if this is the same service, put "
                           "its address in the connection",
                           endpoint_.base.origin)
                 : endpoint_.login == ApiEndpoint::Login::none
                     ? "give the connection a `token`, or an `auth_type` with `username` and "
                       "`password`"
                     : "check the connection's credentials, and what they may read";
  return failure;
}

}  // namespace reknit
