#include "source/given/given_source.h"

#include <optional>

#include "core/text.h"
#include "core/values/node_writer.h"
#include "source/arrow/arrow_reader.h"
#include "source/text/record_parser.h"

namespace reknit {
namespace {

class FedBlock final : public Block {
 public:
  FedBlock(const FileOptions& options, std::uint64_t first_line)
      : records(options.null_values),
        first_line_(first_line),
        decimal_(options.decimal.value_or(0)) {}

  void parse(RecordSink& sink) override {
    std::uint64_t line = first_line_;
    for (const NodeWriter::Written& written : records.written()) {
      const Node& root = records.node_of(written);
      if (written.flaw) {
        sink.reject(line++, *written.flaw);
      } else if (root.has_fields()) {
        sink.accept({&root, line++, decimal_});
      } else {
        sink.reject(line++, {.reason = "a record must be a mapping of names to values"});
      }
    }
  }

  NodeWriter records;

 private:
  std::uint64_t first_line_;
  char decimal_;
};

class GivenSource final : public Source {
 public:
  GivenSource(GivenRecords records, std::string origin, FileOptions options, MappedFields fields,
              Warn warn)
      : records_(std::move(records)),
        origin_(std::move(origin)),
        options_(std::move(options)),
        fields_(std::move(fields)),
        warn_(std::move(warn)) {}

  std::unique_ptr<Block> next_block() override {
    const auto* table = std::get_if<std::shared_ptr<ArrowTable>>(&records_);
    std::unique_ptr<Block> block = table != nullptr ? from_table(**table) : from_feed();
    if (block) block->origin = origin_;
    return block;
  }

  std::uint64_t size_bytes() const override { return 0; }
  std::string stamp() const override { return {}; }
  std::string version() const override { return counted(count_, "record"); }

 private:
  std::unique_ptr<Block> from_table(ArrowTable& table) {
    if (!reader_) reader_.emplace(table, origin_, options_, fields_, warn_);
    std::unique_ptr<Block> block = reader_->next_block();
    count_ = reader_->rows_read();
    return block;
  }

  std::unique_ptr<Block> from_feed() {
    if (!has_more_) return nullptr;
    auto block = std::make_unique<FedBlock>(options_, count_ + 1);
    has_more_ = std::get<0>(records_)->read(all_names(fields_), block->records);
    count_ += block->records.written().size();
    if (count_ == 0 && warn_)
      warn_(origin_ + ": there are no records; an iterator is read only once");
    return block;
  }

  GivenRecords records_;
  std::string origin_;
  FileOptions options_;
  MappedFields fields_;
  Warn warn_;
  std::optional<ArrowReader> reader_;
  std::uint64_t count_ = 0;
  bool has_more_ = true;
};

}  // namespace

std::unique_ptr<Source> open_given(GivenRecords records, std::string origin, FileOptions options,
                                   MappedFields fields, Warn warn) {
  return std::make_unique<GivenSource>(std::move(records), std::move(origin), std::move(options),
                                       std::move(fields), std::move(warn));
}

}  // namespace reknit
