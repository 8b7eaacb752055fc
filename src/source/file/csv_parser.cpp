#include <fmt/core.h>

#include "source/file/csv_layout.h"
#include "source/text/json_text.h"

namespace reknit {
namespace {

struct CsvSettings {
  CsvLayout layout;
  std::vector<std::string> null_values;
  char decimal = 0;
};

class CsvParser final : public RecordParser {
 public:
  explicit CsvParser(std::shared_ptr<const CsvSettings> settings)
      : settings_(std::move(settings)),
        layout_(settings_->layout),
        reader_(layout_.dialect),
        cells_(layout_.column_count),
        nodes_(1 + layout_.fields.size()) {
    nodes_[0].kind = NodeKind::row;
    nodes_[0].size = nodes_.size();
    for (std::size_t at = 1; at < nodes_.size(); ++at)
      nodes_[at].name = layout_.fields[at - 1].name;
  }

  void parse(std::string_view text, const Span& span, RecordSink& sink) override {
    if (!is_utf8(text)) return reject_encoding(sink, span, text);
    if (is_header(text)) {
      return reject_text(sink, span, text,
                         "the row repeats the header; remove it, or load the parts as files");
    }

    reader_.start(text);
    std::size_t count = 0;
    std::size_t filled = 0;  // The cells up to the last that is not empty.
    for (Cell cell; reader_.next(cell);) {
      if (count < cells_.size()) cells_[count] = cell;
      ++count;
      if (!cell.text.empty()) filled = count;
    }
    if (reader_.is_malformed()) {
      return reject_text(sink, span, text,
                         fmt::format("text follows the closing quote in column {}; double each "
                                     "quote inside a cell, or set `quote` or `escape`",
                                     count + 1));
    }
    if (filled == 0) return;
    if (filled > cells_.size()) {
      return reject_text(sink, span, text,
                         fmt::format("the row has {} values for {} columns; put quotes around a "
                                     "value that holds the delimiter",
                                     filled, cells_.size()));
    }

    for (std::size_t at = 1; at < nodes_.size(); ++at) {
      const std::size_t column = layout_.fields[at - 1].column;
      const bool has_value = column < filled && !cells_[column].text.empty() &&
                             !is_null_value(cells_[column].written, settings_->null_values);
      nodes_[at].kind = has_value ? NodeKind::text : NodeKind::null;
      nodes_[at].text = has_value ? cells_[column].text : std::string_view();
    }
    sink.accept({nodes_.data(), span.line, settings_->decimal});
  }

 private:
  // As where files were joined end to end. A lone column may well hold its own name.
  bool is_header(std::string_view text) const {
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    return layout_.column_count > 1 && text == layout_.header;
  }

  std::shared_ptr<const CsvSettings> settings_;
  const CsvLayout& layout_;
  CellReader reader_;
  std::vector<Cell> cells_;
  std::vector<Node> nodes_;
};

}  // namespace

ParserFactory csv_parsers(CsvLayout layout, const FileOptions& options) {
  // Spreadsheets write semicolons in the countries where a point sets off thousands.
  const char usual_decimal = layout.dialect.delimiter == ';' ? doubtful_decimal : '\0';
  auto settings = std::make_shared<const CsvSettings>(
      CsvSettings{std::move(layout), options.null_values, options.decimal.value_or(usual_decimal)});
  return [settings] { return std::make_unique<CsvParser>(settings); };
}

}  // namespace reknit
