#include "source/arrow/parquet_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/host.h"
#include "reknit/error.h"

namespace reknit {
namespace {

template <typename Step>
auto naming_the_file(const std::string& path, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace

ParquetReader::ParquetReader(const std::string& path, const FileOptions& options,
                             const MappedFields& fields, const Warn& warn, ReadTally& tally)
    : path_(path),
      size_bytes_(status_of(path).size_bytes),
      file_(naming_the_file(path, [&] { return open_raw_file(path, tally); })),
      table_(current_host()->open_parquet(path)),
      rows_(table_->rows()),
      reader_(*table_, path, options, fields, warn) {}

std::unique_ptr<Block> ParquetReader::next_block() {
  std::unique_ptr<Block> block = reader_.next_block();
  tally_up_to(block && reader_.rows_read() < rows_
                  ? size_bytes_ * (reader_.rows_read() * 1000 / rows_) / 1000
                  : std::numeric_limits<std::uint64_t>::max());
  return block;
}

void ParquetReader::tally_up_to(std::uint64_t bytes) {
  std::string room(ByteStream::step_bytes, '\0');
  for (std::size_t count = 1; tallied_bytes_ < bytes && count > 0; tallied_bytes_ += count) {
    count = naming_the_file(path_, [&] { return file_->read(room); });
  }
}

}  // namespace reknit
