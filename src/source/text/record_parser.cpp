#include "source/text/record_parser.h"

#include <fmt/core.h>

#include <set>

#include "source/text/json_text.h"

namespace reknit {

void reject_text(RecordSink& sink, const Span& span, std::string_view text, std::string reason) {
  constexpr std::size_t shown_bytes = 1024;
  std::size_t size = std::min(text.size(), shown_bytes);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  std::string value(text.substr(0, size));
  if (!is_utf8(value)) {
    std::replace_if(value.begin(), value.end(), [](char byte) { return (byte & 0x80) != 0; }, '?');
  }
  if (size < text.size()) value.append("...");
  sink.reject(span.line, {.reason = std::move(reason), .value = std::move(value)});
}

void reject_encoding(RecordSink& sink, const Span& span, std::string_view text) {
  reject_text(sink, span, text, fmt::format("{}; {}", wrong_encoding, encoding_hint));
}

std::vector<std::string> all_names(const MappedFields& fields) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const auto* list : {&fields.keys, &fields.expected, &fields.optional}) {
    for (const std::string& name : *list) {
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

}  // namespace reknit
