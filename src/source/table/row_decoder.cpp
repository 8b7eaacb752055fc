#include "source/table/row_decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.h"
#include "core/iso_time.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/values/encodings.h"
#include "source/text/json_format.h"
#include "source/text/json_text.h"

namespace reknit::tables {
namespace {

constexpr std::size_t date_size = std::size("2026-01-08") - 1;
constexpr std::size_t second_size = std::size("2026-01-08 06:00:00") - 1;
constexpr std::string_view bad_json = "the value is not JSON, or is nested too deeply";

// Leaves the node as text if it is no number, which only SQLite allows.
void set_number(Node& node, ColumnType type) {
  if (type != ColumnType::real) {
    node = decimal_node(node.text);
    if (type == ColumnType::decimal || node.kind != NodeKind::real) return;
    node.form = NodeForm::plain;
  } else if (read_number(node.text, node.real)) {
    node.kind = NodeKind::real;
  }
  if (node.kind == NodeKind::real) node.text = {};
}

// Keeps the one field of the object that it is given.
class FieldTaker final : public RecordSink {
 public:
  explicit FieldTaker(std::vector<Node>& nodes) : nodes_(nodes) {}

  void accept(const Record& record) override {
    const Node* field = record.root->first_child();
    has_taken = field->next() == record.root->next();
    if (has_taken) nodes_.insert(nodes_.end(), field, field->next());
  }
  void reject(std::uint64_t /*line*/, const Rejection& /*rejection*/) override {}

  bool has_taken = false;

 private:
  std::vector<Node>& nodes_;
};

}  // namespace

void keep_spelling(Node& json, std::string_view text) {
  if (json.kind == NodeKind::text || json.kind == NodeKind::huge_number) return;
  json.form = NodeForm::json;
  json.text = json.kind == NodeKind::null ? "null" : text;
  if (json.kind == NodeKind::null) json.kind = NodeKind::text;
}

void RowDecoder::decode(const std::vector<Cell>& cells, bool is_known_utf8, std::uint64_t line,
                        RecordSink& sink) {
  used_texts_ = used_parsers_ = 0;
  nodes_.clear();
  nodes_.emplace_back();
  std::size_t bytes = 0;
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    const Column& column = columns_[at];
    const Cell& cell = cells.at(at);
    bytes += cell.text.size();
    if (bytes > limits::record_bytes) {
      return sink.reject(line, {column.name, fmt::format("the row is larger than {} MiB",
                                                         limits::record_bytes >> 20)});
    }
    const std::size_t place = nodes_.size();
    if (const std::string_view flaw = add_cell(column, cell, is_known_utf8); !flaw.empty()) {
      return sink.reject(line, {column.name, std::string(flaw)});
    }
    nodes_[place].name = column.name;
  }
  const bool is_flat = nodes_.size() == columns_.size() + 1;
  nodes_[0].kind = is_flat ? NodeKind::row : NodeKind::object;
  nodes_[0].size = static_cast<std::uint32_t>(nodes_.size());
  sink.accept({nodes_.data(), line});
}

std::string_view RowDecoder::add_cell(const Column& column, const Cell& cell, bool is_known_utf8) {
  if (cell.kind == Cell::Kind::text) {
    std::string_view text = cell.text;
    if (!is_known_utf8 && !is_utf8(text)) return "the text is not UTF-8";
    if (column.is_array) {
      // An array that does not start at 1 has its bounds first, as in [0:1]={a,b}.
      text.remove_prefix(std::min(text.find('{'), text.size()));
      return add_array(text, column, 1);
    }
    if (column.type == ColumnType::json) return add_json(text, column);
    add_text(text, column.type);
    return {};
  }
  Node& node = nodes_.emplace_back();
  if (cell.kind == Cell::Kind::integer) {
    const bool is_flag = column.type == ColumnType::boolean && (cell.integer | 1) == 1;
    node.kind = is_flag ? NodeKind::boolean : NodeKind::integer;
    node.integer = cell.integer;
  } else if (cell.kind == Cell::Kind::real) {
    node.kind = NodeKind::real;
    node.real = cell.real;
  } else if (cell.kind == Cell::Kind::bytes) {
    node.kind = NodeKind::text;
    node.text = scratch().append("\\x").append(to_hex(cell.text));  // As PostgreSQL writes it.
  }
  return {};
}

void RowDecoder::add_text(std::string_view text, ColumnType type) {
  Node& node = nodes_.emplace_back();
  node.kind = NodeKind::text;
  node.text = text;
  switch (type) {
    case ColumnType::boolean:
      if (text != "t" && text != "f") return;
      node = {.kind = NodeKind::boolean};
      node.integer = text == "t" ? 1 : 0;
      return;
    case ColumnType::integer:
    case ColumnType::real:
    case ColumnType::decimal:
      return set_number(node, type);
    case ColumnType::date:
    case ColumnType::datetime:
    case ColumnType::instant:
      return set_time(node, type);
    default:
      return;
  }
}

// Gives all three databases the spelling of a dump. What is no ISO time, such as infinity, is text.
void RowDecoder::set_time(Node& node, ColumnType type) {
  std::string_view text = node.text;
  if (!read_iso_time(text)) return;
  node.form = NodeForm::time;
  if (type == ColumnType::instant && text.ends_with("+00")) text.remove_suffix(3);
  if (text.size() < second_size ||
      (text.size() > second_size &&
       text.find_first_not_of(".0123456789", second_size) != text.npos) ||
      text[second_size - 3] != ':') {
    return;
  }
  if (text.size() > second_size) text = text.substr(0, text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.remove_suffix(1);
  std::string& iso = scratch().append(text);
  iso[date_size] = 'T';
  while (iso.size() > second_size && (iso.size() - second_size) % 3 != 1) iso.push_back('0');
  if (type == ColumnType::instant) iso.push_back('Z');
  node.text = iso;
}

// A parser takes only objects, so the value is made the field of one.
std::string_view RowDecoder::add_json(std::string_view text, const Column& column) {
  const std::size_t place = nodes_.size();
  if (used_parsers_ == json_parsers_.size()) json_parsers_.push_back(json_parsers({}, {})());
  std::string& object = scratch().append("{\"\":").append(text).append("}");
  const std::size_t size = object.size();
  object.append(RecordParser::padding_bytes, ' ');
  FieldTaker taker(nodes_);
  json_parsers_[used_parsers_++]->parse({object.data(), size}, {}, taker);
  if (taker.has_taken && column.keeps_spelling) keep_spelling(nodes_[place], text);
  return taker.has_taken ? "" : bad_json;
}

// Takes {a,"b c",NULL} or {{1,2},{3,4}} off the text. PostgreSQL nests six deep at most.
std::string_view RowDecoder::add_array(std::string_view& text, const Column& column,
                                       std::size_t depth) {
  constexpr std::string_view malformed = "the array is malformed";
  if (!text.starts_with('{') || depth > limits::record_depth) return malformed;
  const std::size_t place = nodes_.size();
  nodes_.push_back({.kind = NodeKind::list});
  for (text.remove_prefix(1); !text.starts_with('}');) {
    if (text.empty()) return malformed;
    std::string_view flaw;
    if (text.starts_with('{')) {
      flaw = add_array(text, column, depth + 1);
    } else if (text.starts_with("NULL,") || text.starts_with("NULL}")) {
      text.remove_prefix(std::size("NULL") - 1);
      nodes_.emplace_back();
    } else if (column.type == ColumnType::json) {
      flaw = add_json(take_item(text), column);
    } else {
      add_text(take_item(text), column.type);
    }
    if (!flaw.empty()) return flaw;
    if (text.starts_with(',')) text.remove_prefix(1);
  }
  text.remove_prefix(1);
  nodes_[place].size = static_cast<std::uint32_t>(nodes_.size() - place);
  return {};
}

std::string_view RowDecoder::take_item(std::string_view& text) {
  if (!text.starts_with('"')) {
    const std::string_view item = text.substr(0, text.find_first_of(",}"));
    text.remove_prefix(item.size());
    return item;
  }
  std::string& item = scratch();
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    item.push_back(text[at]);
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return item;
}

std::string& RowDecoder::scratch() {
  if (used_texts_ == texts_.size()) texts_.emplace_back();
  return texts_[used_texts_++].erase();
}

}  // namespace reknit::tables
