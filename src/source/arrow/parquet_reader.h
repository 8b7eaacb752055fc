#pragma once

#include <memory>
#include <string>

#include "source/arrow/arrow_reader.h"
#include "source/text/raw_file.h"

namespace reknit {

// Reads one Parquet file through the host, and tallies its bytes in step with its rows.
class ParquetReader {
 public:
  ParquetReader(const std::string& path, const FileOptions& options, const MappedFields& fields,
                const Warn& warn, ReadTally& tally);

  // Null after the last block.
  std::unique_ptr<Block> next_block();

 private:
  void tally_up_to(std::uint64_t bytes);

  std::string path_;
  std::uint64_t size_bytes_;
  std::unique_ptr<ByteStream> file_;  // Opened first, since it tells if the file changes.
  std::shared_ptr<ArrowTable> table_;
  std::uint64_t rows_;
  ArrowReader reader_;
  std::uint64_t tallied_bytes_ = 0;
};

}  // namespace reknit
