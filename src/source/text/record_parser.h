#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/lists.h"
#include "source/source.h"
#include "source/text/splitter.h"

namespace reknit {

// Turns the text of one record into nodes. Each block gets its own, which reuses its memory.
class RecordParser {
 public:
  virtual ~RecordParser() = default;
  // Hands the sink a record or a rejection, or nothing if the text is blank.
  // At least `padding_bytes` readable bytes follow the text.
  virtual void parse(std::string_view text, const Span& span, RecordSink& sink) = 0;

  static constexpr std::size_t padding_bytes = 64;
};

// Any thread may call it.
using ParserFactory = std::function<std::unique_ptr<RecordParser>()>;

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

inline constexpr std::string_view wrong_encoding = "the text is not in the stated encoding";
inline constexpr std::string_view encoding_hint =
    "set the connector's `encoding`, such as windows-1252 or UTF-16";

// Refuses a whole record, and keeps the start of its text as the value.
void reject_text(RecordSink& sink, const Span& span, std::string_view text, std::string reason);
void reject_encoding(RecordSink& sink, const Span& span, std::string_view text);

inline bool is_null_value(std::string_view text, const std::vector<std::string>& null_values) {
  return is_among(text, null_values);
}

// Keys first, and each name once.
std::vector<std::string> all_names(const MappedFields& fields);

}  // namespace reknit
