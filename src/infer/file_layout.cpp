#include "infer/file_layout.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/limits.h"
#include "core/text.h"
#include "infer/names.h"
#include "reknit/error.h"
#include "source/file/csv_syntax.h"
#include "source/file/file_name.h"
#include "source/text/json_text.h"
#include "source/text/raw_file.h"
#include "source/text/record_parser.h"

namespace reknit::infer {
namespace {

std::string read_head(const std::string& path, const std::string& encoding) {
  ReadTally tally;
  std::string text;
  try {
    const auto stream =
        recoded(unpacked(open_raw_file(path, tally), read_file_name(path).compression), encoding);
    for (std::size_t added = 1; added > 0 && text.size() < limits::header_bytes;) {
      const std::size_t kept = text.size();
      text.resize(kept + ByteStream::step_bytes);
      added = stream->read(std::span(text).subspan(kept));
      text.resize(kept + added);
    }
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}", path, error.what()));
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

struct HeadRow {
  Words cells;
  std::size_t first_line = 0;  // From 0.
  std::size_t next_line = 0;
};

// Without the blank ones.
std::vector<HeadRow> head_rows(std::string_view text, char delimiter) {
  std::vector<HeadRow> rows;
  CellReader reader({.delimiter = delimiter});
  for (std::size_t line = 0; !text.empty() && rows.size() < limits::header_lines;) {
    HeadRow row{.first_line = line};
    reader.start(text);
    for (Cell cell; reader.next(cell);) row.cells.emplace_back(trim(cell.text));
    const std::size_t end = std::min(text.find_first_of("\r\n", reader.place()), text.size());
    line += 1 + std::count(text.begin(), text.begin() + end, '\n');
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    row.next_line = line;
    if (!joined(row.cells, "").empty()) rows.push_back(std::move(row));
  }
  return rows;
}

// The number of cells that most rows have, and how many have it.
std::pair<std::size_t, std::size_t> usual_width(const std::vector<HeadRow>& rows) {
  std::map<std::size_t, std::size_t> counts;
  for (const HeadRow& row : rows) ++counts[row.cells.size()];
  std::pair<std::size_t, std::size_t> usual;
  for (const auto& [width, count] : counts) {
    if (count >= usual.second) usual = {width, count};
  }
  return usual;
}

char find_delimiter(std::string_view text, bool is_tsv) {
  char best = 0;
  std::tuple<bool, std::size_t, std::size_t> best_rank;
  for (const char delimiter : std::string_view(is_tsv ? "\t,;|" : ",;\t|")) {
    const std::vector<HeadRow> rows = head_rows(text, delimiter);
    const auto [width, count] = usual_width(rows);
    if (is_tsv && width > 1 && delimiter == '\t') return delimiter;
    // Under a lone column's name, commas are only text.
    const bool splits = width > 1 && (rows[0].cells.size() > 1 || best == 0 || count > 1);
    const std::tuple rank(splits, splits ? count : 0, splits ? width : 0);
    if (best != 0 && rank <= best_rank) continue;
    best = delimiter;
    best_rank = rank;
  }
  return best;
}

bool is_title(const HeadRow& row, std::size_t width) {
  if (to_lower_ascii(row.cells[0]).starts_with("sep=")) return true;
  return width > 1 && joined(row.cells, "") == row.cells[0] && (row.cells.size() == 1 || width > 2);
}

// Names are seldom numbers or dates, though they may be years.
bool is_data(const HeadRow& row) {
  static const RE2 value(R"(-?\d[-+\d.,:/ TZ]*)");
  static const RE2 year(R"((19|20)\d\d)");
  const auto is_value = [](const std::string& cell) {
    return RE2::FullMatch(cell, value) && !RE2::FullMatch(cell, year);
  };
  // Some programs number their columns after one that has no name.
  return !row.cells[0].empty() && std::any_of(row.cells.begin(), row.cells.end(), is_value);
}

void find_columns(const std::string& path, std::string_view text, FileLayout& layout) {
  FileOptions& options = layout.options;
  options.delimiter = find_delimiter(text, options.format == FileFormat::tsv);
  const std::vector<HeadRow> rows = head_rows(text, *options.delimiter);
  const std::size_t width = usual_width(rows).first;
  const auto header = std::find_if(rows.begin(), rows.end(),
                                   [&](const auto& row) { return !is_title(row, width); });
  if (header == rows.end()) throw Error(ErrorKind::source, path + ": the file is empty");

  layout.has_header = !is_data(*header);
  Words cells = layout.has_header ? header->cells : Words(std::max(width, header->cells.size()));
  while (layout.has_header && cells.back().empty()) cells.pop_back();
  // Two columns may differ in case, but each needs a name of its own.
  NamePool pool(cells);
  std::set<std::string> seen;
  for (const std::string& cell : cells) {
    layout.columns.push_back(cell.empty() ? pool.take(fmt::format("column_{}", seen.size() + 1))
                             : seen.contains(cell) ? pool.take(cell)
                                                   : cell);
    seen.insert(layout.columns.back());
  }
  if (layout.columns != cells) options.columns = layout.columns;
  const bool skips_header = layout.has_header && !options.columns.empty();
  if (header != rows.begin() || skips_header) {
    options.skip_rows = skips_header ? header->next_line : header->first_line;
  }
}

std::string find_inner_array(std::string_view text) {
  Words path;  // The latest name in each open object.
  std::size_t open_arrays = 0;
  std::string last_text;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '"') {
      const std::size_t begin = at++;
      while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      last_text = text.substr(begin, at + 1 - begin);
    } else if (byte == '[') {
      if (path.empty()) break;
      if (open_arrays++ == 0 && trim(text.substr(at + 1)).starts_with('{'))
        return joined(path, ".");
    } else if (open_arrays > 0) {
      if (byte == ']') --open_arrays;
    } else if (byte == '{') {
      path.emplace_back();
    } else if (byte == ':' && !path.empty()) {
      path.back() = json_string_value(last_text);
    } else if (byte == '}') {
      if (path.size() <= 1) break;
      path.pop_back();
    }
  }
  return {};
}

}  // namespace

FileLayout find_layout(const std::string& path) {
  FileLayout layout;
  FileOptions& options = layout.options;
  const FileName name = read_file_name(path);
  if (name.format == FileFormat::parquet) {
    options.format = format_of(path, options);
    return layout;
  }

  std::string text = read_head(path, options.encoding);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    options.encoding = "UTF-16";
  } else if (!is_utf8(text.substr(0, text.find_first_of("\r\n"))) && !text.starts_with('[') &&
             !text.starts_with('{')) {
    options.encoding = fallback_encoding;
  }
  if (options.encoding != FileOptions().encoding) text = read_head(path, options.encoding);
  if (text.substr(0, text.find('\n')).find('\0') != std::string::npos) {
    throw Error(ErrorKind::source, path + ": the file is not text",
                "export it as CSV or JSON lines");
  }

  const bool is_json = trim(text).starts_with('{') || trim(text).starts_with('[');
  options.format = name.format.value_or(is_json ? FileFormat::json : FileFormat::csv);
  if (options.format == FileFormat::json) layout.inner_array = find_inner_array(text);
  if (options.format == FileFormat::csv || options.format == FileFormat::tsv) {
    find_columns(path, text, layout);
  }
  return layout;
}

}  // namespace reknit::infer
