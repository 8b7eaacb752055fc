#include "source/events/value_splitter.h"

#include "core/limits.h"
#include "source/text/record_parser.h"

namespace reknit::events {

void ValueSplitter::feed(std::string_view line, std::uint64_t number) {
  const std::size_t indent = line.find_first_not_of(" \t\r");
  if (indent == std::string_view::npos) return;
  // A value that was cut short must not swallow the next.
  const bool may_be_item = number > first_line_ + 1 && (last_mark_ == '[' || last_mark_ == ',');
  if (line[indent] == '{' && indent <= indent_ && !may_be_item) flush();

  while (!line.empty()) {
    if (depth_ == 0) {
      // Values may be the items of one array.
      line.remove_prefix(std::min(line.find_first_not_of(" \t\r,[]"), line.size()));
      if (line.empty()) return;
      first_line_ = number;
      indent_ = indent;
      if (!line.starts_with('{')) {
        value_ = line;
        return emit();
      }
    }
    const std::size_t size = take_value(line);
    is_too_large_ = is_too_large_ || value_.size() + size > limits::record_bytes;
    if (!is_too_large_) value_.append(line.substr(0, size)).push_back('\n');
    line.remove_prefix(size);
    if (depth_ == 0) emit();
  }
}

std::size_t ValueSplitter::take_value(std::string_view text) {
  bool is_in_string = false;  // No string spans lines.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter > ' ') last_mark_ = letter;
    if (letter == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      if (letter == '\\') ++at;
    } else if (letter == '{') {
      ++depth_;
    } else if (letter == '}' && --depth_ == 0) {
      return at + 1;
    }
  }
  return text.size();
}

void ValueSplitter::flush() {
  if (depth_ > 0) emit();
}

void ValueSplitter::emit() {
  const std::size_t size = is_too_large_ ? 0 : value_.size();
  value_.append(RecordParser::padding_bytes, ' ');
  visit_({value_.data(), size}, first_line_);
  value_.clear();
  depth_ = 0;
  is_too_large_ = false;
}

}  // namespace reknit::events
