#include "source/file/file_source.h"

#include <filesystem>
#include <optional>

#include "core/bytes.h"
#include "core/hash.h"
#include "source/arrow/parquet_reader.h"
#include "source/file/file_name.h"
#include "source/file/file_reader.h"

namespace reknit {
namespace {

template <typename Setting>
void put_setting(std::string& out, const std::optional<Setting>& setting) {
  put_varint(out, setting ? 1 : 0);
  if (setting) put_signed(out, static_cast<std::int64_t>(*setting));
}

// All that decides which records a file's bytes give.
std::string describe(const FileOptions& options, const MappedFields& fields) {
  // Stops compiling when an option is added, so that none is left out.
  const auto& [format, encoding, null_values, decimal, records_path, fields_in_any_case, delimiter,
               quote, escape, columns, skip_rows] = options;
  std::string out(1, quote);
  put_setting(out, format);
  put_setting(out, decimal);
  put_setting(out, delimiter);
  put_setting(out, escape);
  put_setting(out, skip_rows);
  put_varint(out, fields_in_any_case ? 1 : 0);
  put_sized(out, encoding);
  put_sized(out, records_path);
  for (const auto* list :
       {&null_values, &columns, &fields.keys, &fields.expected, &fields.optional}) {
    put_varint(out, list->size());
    for (const std::string& text : *list) put_sized(out, text);
  }
  return out;
}

class FileSource final : public Source {
 public:
  FileSource(std::vector<std::string> paths, FileOptions options, MappedFields fields, Warn warn)
      : paths_(std::move(paths)),
        options_(std::move(options)),
        fields_(std::move(fields)),
        warn_(std::move(warn)) {
    std::string description = describe(options_, fields_);
    options_hash_ = hash_of(description);
    bool has_pipe = false;
    for (const std::string& path : paths_) {
      const FileStatus status = status_of(path);
      format_of(path, options_);  // Refuses any file before the first is read.
      size_bytes_ += status.size_bytes;
      has_pipe = has_pipe || status.stamp.empty();
      put_sized(description, normal(path));
      put_sized(description, status.stamp);
    }
    if (!has_pipe) stamp_ = to_hex(bytes_of(digest_of(description)));
  }

  std::unique_ptr<Block> next_block() override {
    for (; file_ < paths_.size(); ++file_, reader_.reset(), parquet_.reset()) {
      if (!reader_ && !parquet_) open(paths_[file_]);
      if (std::unique_ptr<Block> block = reader_ ? reader_->next_block() : parquet_->next_block()) {
        block->origin = normal(paths_[file_]);
        if (reader_) block->reading = hash_of(reader_->layout(), options_hash_);
        block->source_bytes = tally_.take_count();
        return block;
      }
    }
    return nullptr;
  }

  std::uint64_t size_bytes() const override { return size_bytes_; }
  std::string stamp() const override { return stamp_; }
  std::string version() const override { return tally_.hex_digest(); }

 private:
  void open(const std::string& path) {
    if (format_of(path, options_) == FileFormat::parquet) {
      parquet_.emplace(path, options_, fields_, warn_, tally_);
    } else {
      reader_.emplace(path, options_, fields_, warn_, tally_);
    }
  }

  // For show only: past a symbolic link, a/../b is not b.
  static std::string normal(const std::string& path) {
    return std::filesystem::path(path).lexically_normal();
  }

  std::vector<std::string> paths_;
  FileOptions options_;
  MappedFields fields_;
  Warn warn_;
  std::uint64_t size_bytes_ = 0;
  std::uint64_t options_hash_ = 0;
  std::string stamp_;

  ReadTally tally_;
  std::size_t file_ = 0;
  std::optional<FileReader> reader_;
  std::optional<ParquetReader> parquet_;
};

}  // namespace

std::vector<std::string> columns_in_header(const std::string& path, const FileOptions& options) {
  if (status_of(path).stamp.empty()) return {};
  ReadTally tally;
  return FileReader(path, options, {}, {}, tally).columns();
}

std::unique_ptr<Source> open_files(std::vector<std::string> paths, FileOptions options,
                                   MappedFields fields, Warn warn) {
  return std::make_unique<FileSource>(std::move(paths), std::move(options), std::move(fields),
                                      std::move(warn));
}

}  // namespace reknit
