#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/file_connector.h"
#include "source/source.h"
#include "source/text/raw_file.h"
#include "source/text/record_parser.h"

namespace reknit {

// Cuts one file into blocks. It holds one block's text, and at most one record beyond that.
class FileReader {
 public:
  FileReader(std::string path, const FileOptions& options, const MappedFields& fields,
             const Warn& warn, ReadTally& tally);

  // Null after the last block, which may hold no records.
  std::unique_ptr<Block> next_block();
  // Those of a CSV file that are read.
  const std::vector<std::string>& columns() const { return columns_; }
  // What the file's head adds to the options in deciding how its records are parsed.
  const std::string& layout() const { return layout_; }

 private:
  // Appends to the text, and gives what it added.
  std::string_view read_piece();
  void drop_text_before(std::uint64_t offset);
  [[noreturn]] void throw_with_position(const Error& error) const;

  std::string path_;
  std::unique_ptr<ByteStream> stream_;
  std::unique_ptr<Splitter> splitter_;
  ParserFactory make_parser_;
  std::vector<std::string> columns_;
  std::string layout_;

  std::string text_;
  std::uint64_t text_begin_ = 0;  // The offset of text_ in the file's whole text.
  bool has_read_all_ = false;
  bool has_given_all_ = false;
};

}  // namespace reknit
