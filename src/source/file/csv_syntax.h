#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "source/text/splitter.h"

// A quote opens a quoted cell only at the cell's start, after any padding. Inside, two quotes
// stand for one. An escape makes the next byte ordinary, in quotes or not.
namespace reknit {

struct CsvDialect {
  char delimiter = ',';
  char quote = '"';
  std::optional<char> escape;  // Never the quote.

  bool is_padding(char byte) const { return (byte == ' ' || byte == '\t') && byte != delimiter; }
};

std::unique_ptr<Splitter> make_csv_splitter(std::string path, const CsvDialect& dialect);

struct Cell {
  std::string_view text;
  std::string_view written;  // Within its quotes or padding, with its escapes still in it.
};

// Takes the cells off a row. Their text lives until the next row is started.
class CellReader {
 public:
  explicit CellReader(const CsvDialect& dialect);

  // Reads up to the first line end outside quotes.
  void start(std::string_view text);
  // False after the last cell, and at a malformed one.
  bool next(Cell& cell);

  // A quote is not closed, or text follows it.
  bool is_malformed() const { return is_malformed_; }
  // After the last cell, the size of the row.
  std::size_t place() const { return at_; }

 private:
  bool read_quoted(Cell& cell);
  void read_plain(Cell& cell);
  void skip_padding();
  std::string_view unescape(std::string_view written, bool is_quoted);

  CsvDialect dialect_;
  ByteSet plain_stops_;
  ByteSet quoted_stops_;
  std::string_view text_;
  std::size_t at_ = 0;
  bool has_more_ = false;
  bool is_malformed_ = false;
  std::string unescaped_;
};

}  // namespace reknit
