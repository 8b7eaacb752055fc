#include "source/text/splitter.h"

#include <fmt/core.h>

#include <algorithm>

namespace reknit {
namespace {

class LineSplitter final : public Splitter {
 public:
  using Splitter::Splitter;

 private:
  void scan(std::string_view piece) override {
    // Each search is one memchr, and is repeated only once its find is passed.
    std::size_t next_feed = piece.find('\n');
    std::size_t next_return = piece.find('\r');
    for (std::size_t at = 0; at < piece.size();) {
      if (next_feed < at) next_feed = piece.find('\n', at);
      if (next_return < at) next_return = piece.find('\r', at);
      const std::size_t end = std::min(next_feed, next_return);
      if (end > at && !is_in_record()) begin_record(at);
      if (end == std::string_view::npos) return;
      if (is_in_record()) end_record(end);
      count_line_end(piece[end], end);
      at = end + 1;
    }
  }
};

}  // namespace

Error source_error(const std::string& path, std::uint64_t line, const std::string& message,
                   const std::string& hint) {
  return {ErrorKind::source, fmt::format("{}:{}: {}", path, line, message), hint};
}

void Splitter::feed(std::string_view piece) {
  scan(piece);
  fed_bytes_ += piece.size();
}

void Splitter::skip(std::string_view piece) {
  for (std::size_t at = 0; at < piece.size(); ++at) {
    if (is_line_end(piece[at])) count_line_end(piece[at], at);
  }
  fed_bytes_ += piece.size();
}

void Splitter::finish() {
  if (is_in_record()) end_record(0);
}

std::unique_ptr<Splitter> make_line_splitter(std::string path) {
  return std::make_unique<LineSplitter>(std::move(path));
}

}  // namespace reknit
