#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/record.h"
#include "source/table/rows.h"
#include "source/text/record_parser.h"

namespace reknit::tables {

// Makes a value of JSON remember the text that it was read from.
void keep_spelling(Node& json, std::string_view text);

// Turns a database's cells into records. Used by one thread.
class RowDecoder {
 public:
  // Each column becomes the field of its name, from the cell in its place. They outlive this.
  explicit RowDecoder(const std::vector<Column>& columns) : columns_(columns) {}

  // Hands the sink a record or a rejection.
  void decode(const std::vector<Cell>& cells, bool is_known_utf8, std::uint64_t line,
              RecordSink& sink);

 private:
  // These return why the cell cannot be read, or nothing.
  std::string_view add_cell(const Column& column, const Cell& cell, bool is_known_utf8);
  std::string_view add_json(std::string_view text, const Column& column);
  std::string_view add_array(std::string_view& text, const Column& column, std::size_t depth);

  void add_text(std::string_view text, ColumnType type);
  void set_time(Node& node, ColumnType type);
  std::string_view take_item(std::string_view& text);
  // Empty, and good until the next row.
  std::string& scratch();

  const std::vector<Column>& columns_;
  std::vector<Node> nodes_;
  std::deque<std::string> texts_;
  std::size_t used_texts_ = 0;
  std::vector<std::unique_ptr<RecordParser>> json_parsers_;  // Each holds one value of the row.
  std::size_t used_parsers_ = 0;
};

}  // namespace reknit::tables
