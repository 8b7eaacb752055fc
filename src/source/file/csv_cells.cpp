#include <algorithm>

#include "source/file/csv_syntax.h"

namespace reknit {

CellReader::CellReader(const CsvDialect& dialect)
    : dialect_(dialect),
      plain_stops_{dialect.delimiter, '\r', '\n', dialect.escape.value_or('\n')},
      quoted_stops_{dialect.quote, dialect.escape.value_or(dialect.quote)} {}

void CellReader::start(std::string_view text) {
  text_ = text;
  at_ = 0;
  has_more_ = true;
  is_malformed_ = false;
  unescaped_.clear();
}

bool CellReader::next(Cell& cell) {
  if (!has_more_) return false;
  skip_padding();
  if (at_ < text_.size() && text_[at_] == dialect_.quote) {
    is_malformed_ = !read_quoted(cell);
  } else {
    read_plain(cell);
  }
  has_more_ = !is_malformed_ && at_ < text_.size() && text_[at_] == dialect_.delimiter;
  if (has_more_) ++at_;
  return !is_malformed_;
}

void CellReader::skip_padding() {
  while (at_ < text_.size() && dialect_.is_padding(text_[at_])) ++at_;
}

void CellReader::read_plain(Cell& cell) {
  const std::size_t begin = at_;
  std::size_t escaped_end = begin;
  at_ = plain_stops_.find_in(text_, at_);
  while (at_ < text_.size() && text_[at_] == dialect_.escape) {
    escaped_end = std::min(at_ + 2, text_.size());
    at_ = plain_stops_.find_in(text_, escaped_end);
  }
  std::size_t end = at_;
  while (end > escaped_end && dialect_.is_padding(text_[end - 1])) --end;
  cell.written = {text_.data() + begin, end - begin};
  cell.text = escaped_end == begin ? cell.written : unescape(cell.written, false);
}

bool CellReader::read_quoted(Cell& cell) {
  const std::size_t begin = at_ + 1;
  bool has_escapes = false;
  for (at_ = quoted_stops_.find_in(text_, begin);; at_ = quoted_stops_.find_in(text_, at_ + 2)) {
    if (at_ >= text_.size()) return false;
    const bool is_doubled = at_ + 1 < text_.size() && text_[at_ + 1] == dialect_.quote;
    if (text_[at_] == dialect_.quote && !is_doubled) break;
    has_escapes = true;
  }
  cell.written = {text_.data() + begin, at_ - begin};
  cell.text = has_escapes ? unescape(cell.written, true) : cell.written;
  ++at_;
  skip_padding();
  return at_ == text_.size() || text_[at_] == dialect_.delimiter || is_line_end(text_[at_]);
}

std::string_view CellReader::unescape(std::string_view written, bool is_quoted) {
  // With room for the whole row, its earlier cells never move.
  if (unescaped_.capacity() < text_.size()) unescaped_.reserve(text_.size());
  const std::size_t begin = unescaped_.size();
  for (std::size_t at = 0; at < written.size(); ++at) {
    const bool is_escape =
        written[at] == dialect_.escape || (is_quoted && written[at] == dialect_.quote);
    if (is_escape && at + 1 < written.size()) ++at;
    unescaped_.push_back(written[at]);
  }
  return std::string_view(unescaped_).substr(begin);
}

}  // namespace reknit
