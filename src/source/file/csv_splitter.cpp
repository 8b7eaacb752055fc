#include "source/file/csv_syntax.h"

namespace reknit {
namespace {

// Stops only at quotes, escapes and line ends, and looks back to learn if a cell starts there.
class CsvSplitter final : public Splitter {
 public:
  CsvSplitter(std::string path, const CsvDialect& dialect)
      : Splitter(std::move(path)),
        dialect_(dialect),
        stops_{dialect.quote, '\r', '\n', dialect.escape.value_or('\n')} {}

  void finish() override {
    if (state_ == State::quoted) throw_unclosed();
    Splitter::finish();
  }

 private:
  enum class State { cell_start, plain, quoted, after_quote, after_quote_and_padding };

  void scan(std::string_view piece) override {
    for (std::size_t at = 0; at < piece.size(); ++at) {
      if (!is_in_record() && !is_line_end(piece[at])) begin_record(at);
      if (is_escaped_) {
        is_escaped_ = false;
        if (is_line_end(piece[at])) count_line_end(piece[at], at);
        continue;
      }
      if (state_ == State::after_quote || state_ == State::after_quote_and_padding) {
        if (take_after_quote(piece[at])) continue;
      }
      const std::size_t stop = stops_.find_in(piece, at);
      if (state_ != State::quoted) pass_plain({piece.data() + at, stop - at});
      at = stop;
      if (at < piece.size()) take_stop(piece[at], at);
    }
  }

  // False if the byte is not part of the quoted cell.
  bool take_after_quote(char byte) {
    if (byte == dialect_.quote && state_ == State::after_quote) {
      state_ = State::quoted;
      return true;
    }
    if (dialect_.is_padding(byte)) {
      state_ = State::after_quote_and_padding;
      return true;
    }
    // Most likely this quote opens a later row's cell, and the rows between were swallowed.
    if (byte != dialect_.delimiter && !is_line_end(byte) && line() != quote_line_) throw_unclosed();
    state_ = State::plain;
    return false;
  }

  void pass_plain(std::string_view run) {
    while (!run.empty() && dialect_.is_padding(run.back())) run.remove_suffix(1);
    if (!run.empty()) state_ = run.back() == dialect_.delimiter ? State::cell_start : State::plain;
  }

  void take_stop(char byte, std::size_t place) {
    if (is_line_end(byte)) {
      if (state_ != State::quoted) {
        if (is_in_record()) end_record(place);
        state_ = State::cell_start;
      }
      count_line_end(byte, place);
    } else if (byte != dialect_.quote) {
      is_escaped_ = true;
      if (state_ == State::cell_start) state_ = State::plain;
    } else if (state_ == State::quoted) {
      state_ = State::after_quote;
    } else if (state_ == State::cell_start) {
      state_ = State::quoted;
      quote_line_ = line();
    }
  }

  [[noreturn]] void throw_unclosed() const {
    throw source_error(path(), quote_line_, "a quote opens a cell here and does not close it",
                       "close it, and double each quote inside the cell; if the file quotes or "
                       "escapes in another way, set `quote` or `escape`");
  }

  CsvDialect dialect_;
  ByteSet stops_;
  State state_ = State::cell_start;
  bool is_escaped_ = false;
  std::uint64_t quote_line_ = 0;
};

}  // namespace

std::unique_ptr<Splitter> make_csv_splitter(std::string path, const CsvDialect& dialect) {
  return std::make_unique<CsvSplitter>(std::move(path), dialect);
}

}  // namespace reknit
