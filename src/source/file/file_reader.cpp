#include "source/file/file_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/archive.h"
#include "core/limits.h"
#include "source/file/csv_layout.h"
#include "source/file/file_name.h"
#include "source/text/json_format.h"

namespace reknit {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20;
// A block ends with the piece that fills it.
constexpr std::size_t block_capacity =
    block_bytes + 2 * ByteStream::step_bytes + RecordParser::padding_bytes;

bool is_too_large(std::uint64_t begin, std::uint64_t end) {
  return end - begin > limits::record_bytes;
}

class TextBlock final : public Block {
 public:
  TextBlock(std::string text, std::uint64_t text_begin, std::vector<Span> spans,
            ParserFactory make_parser)
      : text_(std::move(text)),
        text_begin_(text_begin),
        spans_(std::move(spans)),
        make_parser_(std::move(make_parser)) {
    text_.append(RecordParser::padding_bytes, ' ');
  }

  void parse(RecordSink& sink) override {
    const std::unique_ptr<RecordParser> parser = make_parser_();
    constexpr std::size_t batch_size = 32;
    std::vector<std::string_view> texts;
    for (std::span<const Span> rest = spans_; !rest.empty();) {
      const std::span<const Span> batch = rest.first(std::min(batch_size, rest.size()));
      rest = rest.subspan(batch.size());
      texts.clear();
      for (const Span& span : batch) {
        if (!span.is_document && !is_too_large(span.begin, span.end))
          texts.push_back(text_of(span));
      }
      sink.foresee(texts);
      for (const Span& span : batch) parse_record(*parser, span, sink);
    }
  }

 private:
  std::string_view text_of(const Span& span) const {
    return {text_.data() + (span.begin - text_begin_), span.end - span.begin};
  }

  void parse_record(RecordParser& parser, const Span& span, RecordSink& sink) const {
    if (is_too_large(span.begin, span.end)) {
      sink.reject(span.line,
                  {.reason = fmt::format(
                       "the record is larger than {} MiB; if it holds many records, set `format` "
                       "to json, and `records_path` if they are in a field",
                       limits::record_bytes >> 20)});
    } else if (span.is_document || !sink.recognises(text_of(span), span.line)) {
      parser.parse(text_of(span), span, sink);
    }
  }

  std::string text_;  // Lacks the start of a record that is too large.
  std::uint64_t text_begin_;
  std::vector<Span> spans_;
  ParserFactory make_parser_;
};

}  // namespace

FileReader::FileReader(std::string path, const FileOptions& options, const MappedFields& fields,
                       const Warn& warn, ReadTally& tally)
    : path_(std::move(path)) {
  const FileFormat format = format_of(path_, options);
  try {
    stream_ = recoded(unpacked(open_raw_file(path_, tally), read_file_name(path_).compression),
                      options.encoding);
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}", path_, error.what()));
  }
  text_.reserve(block_capacity);
  while (text_.size() < limits::header_bytes && !has_read_all_) read_piece();
  if (text_.starts_with(byte_order_mark)) text_.erase(0, byte_order_mark.size());

  std::string_view rows = text_;
  if (format == FileFormat::csv || format == FileFormat::tsv) {
    CsvLayout layout = find_csv_layout({path_, text_, has_read_all_, format == FileFormat::tsv},
                                       options, fields, warn);
    splitter_ = make_csv_splitter(path_, layout.dialect);
    splitter_->skip(rows.substr(0, layout.rows_begin));
    rows.remove_prefix(layout.rows_begin);
    const auto& [delimiter, quote, escape] = layout.dialect;
    layout_ = pack(delimiter, quote, escape, layout.column_count, layout.header);
    for (const CsvLayout::Field& field : layout.fields) {
      columns_.push_back(field.name);
      layout_ += pack(field.name, field.column);
    }
    make_parser_ = csv_parsers(std::move(layout), options);
  } else {
    const bool is_by_line = format == FileFormat::json_lines && options.records_path.empty();
    splitter_ =
        is_by_line ? make_line_splitter(path_) : make_json_splitter(path_, options.records_path);
    make_parser_ = json_parsers(options, fields);
    if (is_by_line && text_.empty() && warn) warn(path_ + ": the file is empty");
  }
  splitter_->feed(rows);
}

std::unique_ptr<Block> FileReader::next_block() {
  if (has_given_all_) return nullptr;
  while (!has_read_all_ && (text_.size() < block_bytes || splitter_->spans().empty())) {
    if (splitter_->spans().empty()) {
      const std::uint64_t text_end = text_begin_ + text_.size();
      const std::uint64_t record_begin = splitter_->pending_begin();
      drop_text_before(is_too_large(record_begin, text_end) ? text_end : record_begin);
    }
    splitter_->feed(read_piece());
  }
  if (has_read_all_) splitter_->finish();
  has_given_all_ = has_read_all_;

  // The record that has begun goes to the next block.
  const std::uint64_t rest_begin = splitter_->pending_begin();
  std::string rest;
  if (!has_given_all_) rest.reserve(block_capacity);
  rest.append(text_, rest_begin - text_begin_);
  return std::make_unique<TextBlock>(std::exchange(text_, std::move(rest)),
                                     std::exchange(text_begin_, rest_begin),
                                     std::exchange(splitter_->spans(), {}), make_parser_);
}

std::string_view FileReader::read_piece() {
  const std::size_t kept = text_.size();
  text_.resize(kept + ByteStream::step_bytes);
  try {
    text_.resize(kept + stream_->read(std::span(text_).subspan(kept)));
  } catch (const Error& error) {
    text_.resize(kept);
    throw_with_position(error);
  }
  has_read_all_ = text_.size() == kept;
  return std::string_view(text_).substr(kept);
}

void FileReader::drop_text_before(std::uint64_t offset) {
  text_.erase(0, offset - text_begin_);
  text_begin_ = offset;
}

void FileReader::throw_with_position(const Error& error) const {
  const std::uint64_t line =
      splitter_ ? splitter_->line() : 1 + std::count(text_.begin(), text_.end(), '\n');
  throw source_error(path_, line, error.what(), {});
}

}  // namespace reknit
