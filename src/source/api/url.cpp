#include "source/api/url.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <vector>

#include "core/text.h"

namespace reknit {
namespace {

// What the author of a path or a link may use as syntax.
constexpr std::string_view syntax = "%/?:@!$&'()*+,;=[]";

std::string encoded(std::string_view text, std::string_view spared = {}) {
  std::string out;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                          std::string_view("-._~").find(letter) != std::string_view::npos ||
                          spared.find(letter) != std::string_view::npos;
    out += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return out;
}

std::vector<std::string_view> params_of(std::string_view query) {
  std::vector<std::string_view> params;
  while (!query.empty()) {
    params.push_back(query.substr(0, query.find('&')));
    query.remove_prefix(std::min(params.back().size() + 1, query.size()));
  }
  return params;
}

std::string_view name_of(std::string_view param) {
  return param.substr(0, param.find('='));
}

void append(std::string& query, std::string_view param) {
  query.append(query.empty() ? "" : "&").append(param);
}

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return {};
  return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
}

}  // namespace

std::optional<Url> Url::resolve(const std::string& reference) const {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  CURLU* const url = parsed.get();
  if (!origin.empty()) curl_url_set(url, CURLUPART_URL, text().c_str(), 0);
  const std::string written = encoded(reference.substr(0, reference.find('#')), syntax);
  if (curl_url_set(url, CURLUPART_URL, written.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const std::string scheme = part_of(url, CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  return Url{to_lower_ascii(fmt::format("{}://{}:{}", scheme, part_of(url, CURLUPART_HOST),
                                        part_of(url, CURLUPART_PORT, CURLU_DEFAULT_PORT))),
             part_of(url, CURLUPART_PATH), part_of(url, CURLUPART_QUERY)};
}

void Url::add_param(std::string_view name, std::string_view value) {
  append(query, encoded(name) + "=" + encoded(value));
}

void Url::set_param(std::string_view name, std::string_view value) {
  std::string others;
  for (const std::string_view param : params_of(query)) {
    if (name_of(param) != name && name_of(param) != encoded(name)) append(others, param);
  }
  query = std::move(others);
  add_param(name, value);
}

void Url::add_missing_params(std::string_view other) {
  const std::string before = query;
  const std::vector<std::string_view> present = params_of(before);
  for (const std::string_view param : params_of(other)) {
    const auto is_same = [&](std::string_view own) { return name_of(own) == name_of(param); };
    if (std::none_of(present.begin(), present.end(), is_same)) append(query, param);
  }
}

std::string filled(std::string_view text, const NamePairs& values) {
  std::string out;
  while (!text.empty()) {
    const auto found = std::find_if(values.begin(), values.end(), [&](const auto& value) {
      return text.front() == '{' && text.substr(1).starts_with(value.first + "}");
    });
    out.append(found == values.end() ? text.substr(0, 1) : found->second);
    text.remove_prefix(found == values.end() ? 1 : found->first.size() + 2);
  }
  return out;
}

std::string filled_path(std::string_view path, NamePairs values) {
  for (auto& value : values) value.second = encoded(value.second);
  return encoded(filled(path, values), syntax);
}

std::optional<std::string> next_link_in(std::string_view header) {
  static const RE2 target(R"([\s,]*<([^>]*)>)", RE2::Latin1);
  static const RE2 param(R"re(\s*;\s*([^\s=;,]*)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,]*)))?)re",
                         RE2::Latin1);
  static const RE2 next(R"((?i)(^|\s)next(\s|$))", RE2::Latin1);
  re2::StringPiece rest(header.data(), header.size());
  for (std::string link; RE2::Consume(&rest, target, &link);) {
    for (std::string name, quoted, bare; RE2::Consume(&rest, param, &name, &quoted, &bare);) {
      if (to_lower_ascii(name) != "rel" || !RE2::PartialMatch(quoted + bare, next)) continue;
      return link.empty() ? std::nullopt : std::optional(link);
    }
  }
  return RE2::FullMatch(rest, R"([\s,]*)") ? std::optional<std::string>("") : std::nullopt;
}

}  // namespace reknit
