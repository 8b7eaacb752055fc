#pragma once

#include <memory>
#include <string>

#include "core/file_connector.h"
#include "reknit/host.h"
#include "source/source.h"

struct ArrowArray;

namespace reknit {

struct ArrowLayout;

// Cuts an Arrow stream into blocks, which read its buffers in place. Columns are found as those of
// a CSV file are, and the others are not touched. Throws `source` errors that name `origin`.
class ArrowReader {
 public:
  ArrowReader(ArrowTable& table, std::string origin, const FileOptions& options,
              const MappedFields& fields, const Warn& warn);

  // Null after the last block.
  std::unique_ptr<Block> next_block();
  std::uint64_t rows_read() const { return rows_read_; }

 private:
  void check(int code) const;

  std::string origin_;
  std::shared_ptr<ArrowArrayStream> stream_;
  std::shared_ptr<const ArrowLayout> layout_;
  std::shared_ptr<ArrowArray> batch_;
  std::int64_t next_row_ = 0;  // Of the batch.
  std::uint64_t rows_read_ = 0;
};

}  // namespace reknit
