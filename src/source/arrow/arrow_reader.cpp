#include "source/arrow/arrow_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "core/lists.h"
#include "core/text.h"
#include "reknit/error.h"
#include "source/arrow/arrow_value.h"
#include "source/text/column_names.h"
#include "source/text/record_parser.h"

namespace reknit {

struct ArrowLayout {
  // Each is named as the mapping names it, and comes with its place in the stream.
  std::vector<std::pair<ArrowType, std::size_t>> columns;
  FileOptions options;
};

namespace {

constexpr std::int64_t arrow_block_rows = 4096;

template <typename Structure>
std::shared_ptr<Structure> make_releasing() {
  return {new Structure{}, [](Structure* structure) {
            if (structure->release != nullptr) structure->release(structure);
            delete structure;
          }};
}

// For each field that has a column: its name, and the column's place.
std::vector<std::pair<std::string, std::size_t>> find_arrow_columns(
    std::vector<std::string> columns, const MappedFields& fields, const std::string& origin,
    const Warn& warn) {
  for (std::string& column : columns) column = std::string(trim(column));
  const std::vector<std::string> mapped = all_names(fields);
  const ColumnMatcher matcher(mapped.empty() ? all_names({.optional = columns}) : mapped);
  const std::vector<std::string>& names = matcher.names();
  const auto matches = matcher.match(columns);
  const auto is_nested = [&](const std::string& name) {
    const auto outer = std::find(names.begin(), names.end(), name.substr(0, name.find('.')));
    return outer != names.end() && !matches[outer - names.begin()].empty();
  };

  std::vector<std::pair<std::string, std::size_t>> found;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::string& name = names[at];
    if (matches[at].size() > 1) {
      throw Error(ErrorKind::source, fmt::format("{}: two columns are named '{}'", origin, name),
                  "rename one");
    }
    if (!matches[at].empty()) found.emplace_back(name, matches[at].front());
    if (!matches[at].empty() || is_nested(name)) continue;
    if (is_among(name, fields.keys)) {
      throw Error(ErrorKind::source, fmt::format("{}: no column for the key '{}'", origin, name),
                  columns.empty() ? "even a table with no rows needs its columns"
                                  : fmt::format("the nearest is '{}'; map it with `from`",
                                                nearest(name, columns)));
    }
    if (warn && is_among(name, fields.expected)) {
      const std::string guess = did_you_mean(name, columns);
      warn(fmt::format("{}: no column '{}', so it has no value in any row{}{}", origin, name,
                       guess.empty() ? "" : "; ", guess));
    }
  }
  return found;
}

class ArrowBlock final : public Block {
 public:
  ArrowBlock(std::shared_ptr<const ArrowLayout> layout, std::shared_ptr<ArrowArray> batch,
             std::int64_t first_row, std::int64_t rows, std::uint64_t first_line)
      : layout_(std::move(layout)),
        batch_(std::move(batch)),
        first_row_(first_row),
        rows_(rows),
        first_line_(first_line) {}

  void parse(RecordSink& sink) override {
    NodeWriter record(layout_->options.null_values);
    for (std::int64_t row = 0; row < rows_; ++row) {
      if (is_null_row(*batch_, first_row_ + row)) {
        sink.reject(first_line_ + row, {.reason = "the whole row is null"});
        continue;
      }
      record.clear();
      record.begin_object();
      for (const auto& [type, place] : layout_->columns) {
        record.lasting_name(type.name);
        write_arrow_value(type, *batch_->children[place], batch_->offset + first_row_ + row,
                          record);
      }
      record.end();
      const NodeWriter::Written& written = record.written().front();
      if (written.flaw) {
        sink.reject(first_line_ + row, *written.flaw);
      } else {
        sink.accept(
            {&record.node_of(written), first_line_ + row, layout_->options.decimal.value_or(0)});
      }
    }
  }

 private:
  std::shared_ptr<const ArrowLayout> layout_;
  std::shared_ptr<ArrowArray> batch_;
  std::int64_t first_row_;
  std::int64_t rows_;
  std::uint64_t first_line_;
};

}  // namespace

ArrowReader::ArrowReader(ArrowTable& table, std::string origin, const FileOptions& options,
                         const MappedFields& fields, const Warn& warn)
    : origin_(std::move(origin)) {
  const std::vector<std::string> offered = table.columns();
  std::vector<std::string> wanted;
  if (!offered.empty()) {
    for (const auto& column : find_arrow_columns(offered, fields, origin_, warn))
      wanted.push_back(offered[column.second]);
  }
  stream_ = table.open(all_names({.optional = wanted}));

  const auto schema = make_releasing<ArrowSchema>();
  check(stream_->get_schema(stream_.get(), schema.get()));
  if (std::string_view(schema->format) != "+s") {
    throw Error(ErrorKind::source, origin_ + ": this is one column, not a table",
                "make it a table or a data frame");
  }
  std::vector<std::string> streamed;
  for (std::int64_t place = 0; place < schema->n_children; ++place) {
    const char* name = schema->children[place]->name;
    streamed.emplace_back(name != nullptr ? name : "");
  }
  ArrowLayout layout{.options = options};
  for (const auto& [name, place] :
       find_arrow_columns(streamed, fields, origin_, offered.empty() ? warn : Warn())) {
    std::string unknown;
    std::optional<ArrowType> type = read_arrow_type(*schema->children[place], unknown);
    if (!type) {
      throw Error(
          ErrorKind::source,
          fmt::format("{}: the column '{}' has {}, which is not read", origin_, name, unknown),
          "cast it to text, a number or a timestamp");
    }
    type->name = name;
    layout.columns.emplace_back(std::move(*type), place);
  }
  layout_ = std::make_shared<const ArrowLayout>(std::move(layout));
}

std::unique_ptr<Block> ArrowReader::next_block() {
  while (stream_ && (!batch_ || next_row_ == batch_->length)) {
    batch_ = make_releasing<ArrowArray>();
    next_row_ = 0;
    check(stream_->get_next(stream_.get(), batch_.get()));
    if (batch_->release == nullptr) stream_.reset();
  }
  if (!stream_) return nullptr;
  const std::int64_t rows = std::min(arrow_block_rows, batch_->length - next_row_);
  auto block = std::make_unique<ArrowBlock>(layout_, batch_, next_row_, rows, rows_read_ + 1);
  next_row_ += rows;
  rows_read_ += rows;
  return block;
}

void ArrowReader::check(int code) const {
  if (code == 0) return;
  const char* told = stream_->get_last_error(stream_.get());
  const std::string reason = told != nullptr ? told : std::generic_category().message(code);
  throw Error(ErrorKind::source,
              fmt::format("{}: cannot read past {}: {}", origin_, counted(rows_read_, "row"),
                          reason.substr(0, std::min(reason.find('\n'), reason.find(". Detail:")))));
}

}  // namespace reknit
