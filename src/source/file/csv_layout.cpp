#include "source/file/csv_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "core/limits.h"
#include "core/lists.h"
#include "core/text.h"
#include "source/text/column_names.h"
#include "source/text/json_text.h"

namespace reknit {
namespace {

// A line of the file, read with one delimiter as if it were the header.
struct Candidate {
  Span span;
  CsvDialect dialect;
  std::vector<std::string> cells;
  bool is_malformed = false;
  std::size_t names_shown = 0;
  std::size_t keys_shown = 0;

  std::size_t filled_cells() const {
    return cells.size() - std::count(cells.begin(), cells.end(), "");
  }
  bool is_blank() const { return !is_malformed && filled_cells() == 0; }
};

class LayoutFinder {
 public:
  LayoutFinder(const CsvHead& head, const FileOptions& options, const MappedFields& fields)
      : head_(head),
        options_(options),
        fields_(fields),
        matcher_(all_names(fields)),
        key_count_(all_names({.keys = fields.keys}).size()),
        delimiters_(head.is_tsv ? "\t,;|" : ",;\t|") {
    const auto splitter = make_line_splitter(head.path);
    splitter->feed(head.text);
    splitter->finish();
    lines_ = std::move(splitter->spans());
    std::erase_if(delimiters_, [&](char delimiter) { return !can_delimit(delimiter); });
    take_separator_line();
    if (options.delimiter) delimiters_ = *options.delimiter;
    std::erase_if(lines_,
                  [&](const Span& line) { return line.line <= options.skip_rows.value_or(0); });
  }

  CsvLayout find(const Warn& warn) const {
    const bool has_header = options_.columns.empty();
    const Candidate header = has_header ? find_header() : stated_columns();
    CsvLayout layout{.dialect = header.dialect,
                     .column_count = header.cells.size(),
                     .rows_begin = header.span.end};
    if (has_header) layout.header = text_of(header.span);
    if (has_header && !is_text(layout.header)) throw_wrong_encoding(header.span.line);

    // With no names to look for, the file's own are read.
    const ColumnMatcher own_names(matcher_.names().empty() ? all_names({.keys = header.cells})
                                                           : std::vector<std::string>());
    const ColumnMatcher& matcher = matcher_.names().empty() ? own_names : matcher_;
    const auto matches = matcher.match(header.cells);
    for (std::size_t at = 0; at < matches.size(); ++at) {
      const std::string& name = matcher.names()[at];
      if (name.empty()) continue;
      if (matches[at].size() > 1) throw_repeated(header, name, matches[at]);
      if (!matches[at].empty()) {
        layout.fields.push_back({name, matches[at].front()});
      } else if (at < key_count_) {
        throw_missing_key(header, name);
      } else if (is_among(name, fields_.expected) && warn) {
        const std::string guess = did_you_mean(name, header.cells);
        warn(fmt::format("{}:{}: no column '{}', so it has no value in any row{}{}", head_.path,
                         header.span.line, name, guess.empty() ? "" : "; ", guess));
      }
    }
    return layout;
  }

 private:
  std::string_view text_of(const Span& span) const {
    return head_.text.substr(span.begin, span.end - span.begin);
  }

  // A byte beyond ASCII would cut characters in two.
  bool can_delimit(char byte) const {
    return (byte & 0x80) == 0 && byte != options_.quote && byte != options_.escape;
  }

  // Excel's way to state the delimiter, as in sep=;
  void take_separator_line() {
    if (lines_.empty()) return;
    std::string_view line = text_of(lines_.front());
    if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, 5);
    if (line.size() != 5 || to_lower_ascii(line.substr(0, 4)) != "sep=") return;
    if (can_delimit(line.back())) delimiters_ = line.back();
    lines_.erase(lines_.begin());
  }

  CsvDialect dialect_with(char delimiter) const {
    return {delimiter, options_.quote,
            options_.escape == options_.quote ? std::nullopt : options_.escape};
  }

  Candidate read_with(const Span& line, char delimiter) const {
    Candidate candidate{.span = line, .dialect = dialect_with(delimiter)};
    CellReader reader(candidate.dialect);
    reader.start(head_.text.substr(line.begin));
    for (Cell cell; reader.next(cell);) candidate.cells.emplace_back(trim(cell.text));
    const std::size_t end = line.begin + reader.place();
    candidate.is_malformed =
        reader.is_malformed() || (end == head_.text.size() && !head_.is_whole_file);
    if (candidate.is_malformed) return candidate;
    candidate.span.end = end;
    const auto matches = matcher_.match(candidate.cells);
    for (std::size_t at = 0; at < matches.size(); ++at) {
      if (matches[at].empty()) continue;
      ++candidate.names_shown;
      if (at < key_count_) ++candidate.keys_shown;
    }
    return candidate;
  }

  // Reads the line with the delimiter that suits it best, and of equals with the usual one.
  Candidate read(const Span& line) const {
    const auto rank = [&](const Candidate& candidate) {
      const std::size_t cells = candidate.cells.size();
      return std::tuple(!candidate.is_malformed, candidate.is_blank(),
                        cells == options_.columns.size(), candidate.keys_shown == key_count_,
                        candidate.names_shown,
                        head_.is_tsv && candidate.dialect.delimiter == '\t' && cells > 1, cells);
    };
    std::optional<Candidate> best;
    for (const char delimiter : delimiters_) {
      Candidate candidate = read_with(line, delimiter);
      if (!best || rank(candidate) > rank(*best)) best = std::move(candidate);
    }
    return std::move(*best);
  }

  // If no line will do, gives the one that comes closest, for find() to say what it lacks.
  Candidate find_header() const {
    std::optional<Candidate> closest;
    std::size_t lines_left =
        options_.skip_rows || matcher_.names().empty() ? 1 : limits::header_lines;
    for (const Span& line : lines_) {
      Candidate candidate = read(line);
      if (candidate.is_blank()) continue;
      // A row with a key's name as a value must not pass for the header of the rows below it.
      if (candidate.keys_shown == key_count_ && candidate.names_shown > 0 &&
          (!closest || candidate.names_shown >= closest->names_shown)) {
        refuse_rows_above(candidate);
        return candidate;
      }
      if (!closest || is_closer(candidate, *closest)) closest = std::move(candidate);
      if (--lines_left == 0) break;
    }
    if (!closest) throw_no_header();
    if (!is_text(text_of(closest->span))) throw_wrong_encoding(closest->span.line);
    if (closest->span.end == head_.text.size() && !head_.is_whole_file) throw_no_header();
    if (closest->is_malformed) {
      throw source_error(head_.path, closest->span.line, "the header has a stray or unclosed quote",
                         "correct it, or set `quote` or `delimiter` to what the file uses");
    }
    return std::move(*closest);
  }

  // A file that was sorted with its header must not lose the rows above it as if they were a title.
  void refuse_rows_above(const Candidate& header) const {
    const std::size_t columns = header.cells.size();
    std::size_t rows = 0;
    for (const Span& line : lines_) {
      if (line.begin >= header.span.begin) break;
      const Candidate above = read_with(line, header.dialect.delimiter);
      if (above.cells.size() == columns && 2 * above.filled_cells() > columns) ++rows;
      // Above a single column, every title looks like a row.
      if (rows < (columns == 1 ? 3 : 1)) continue;
      throw source_error(
          head_.path, line.line,
          fmt::format("this looks like a row, but the header is on line {}", header.span.line),
          fmt::format(
              "move the header to the top, or pass over what is above it with `skip_rows: {}`",
              header.span.line - 1));
    }
  }

  bool is_closer(const Candidate& later, const Candidate& earlier) const {
    if (later.names_shown != earlier.names_shown) return later.names_shown > earlier.names_shown;
    // A title is one cell. With no key to miss, passing over it on a guess could lose a row.
    return key_count_ > 0 && earlier.filled_cells() == 1 && later.filled_cells() > 1;
  }

  // The columns of a file with no header, and an empty span before its first row.
  Candidate stated_columns() const {
    if (lines_.empty() && !head_.is_whole_file) throw_no_header();
    const Span first =
        lines_.empty() ? Span{.begin = head_.text.size(), .line = 1} : lines_.front();
    Candidate stated{.span = {first.begin, first.begin, first.line},
                     .dialect = dialect_with(delimiters_.front())};
    for (const std::string& column : options_.columns) stated.cells.emplace_back(trim(column));
    for (const Span& line : lines_) {
      const Candidate row = read(line);
      if (row.is_blank()) continue;
      if (stated.cells.size() > 1) stated.dialect = row.dialect;
      break;
    }
    return stated;
  }

  [[noreturn]] void throw_no_header() const {
    if (!head_.is_whole_file) {
      throw source_error(
          head_.path, 1,
          fmt::format("no header or first row ends within {} MiB", limits::header_bytes >> 20),
          "check `skip_rows`, `encoding` and `format`");
    }
    throw source_error(head_.path, 1, "the file has no header and no rows",
                       "export it again; a table with no rows still needs its header, unless "
                       "`columns` names them");
  }

  [[noreturn]] void throw_wrong_encoding(std::uint64_t line) const {
    throw source_error(head_.path, line, std::string(wrong_encoding), std::string(encoding_hint));
  }

  [[noreturn]] void throw_repeated(const Candidate& header, const std::string& name,
                                   const std::vector<std::size_t>& columns) const {
    throw source_error(
        head_.path, header.span.line,
        fmt::format("columns {} and {} are both named '{}'", columns[0] + 1, columns[1] + 1, name),
        "rename one, or name the columns with `columns` and pass over the header with `skip_rows`");
  }

  [[noreturn]] void throw_missing_key(const Candidate& header, const std::string& key) const {
    // A line with numbers in it is most likely a row, whose values stay out of messages.
    const bool is_row = header.names_shown == 0 && options_.columns.empty() &&
                        std::any_of(header.cells.begin(), header.cells.end(), [](const auto& cell) {
                          return cell.find_first_of("-0123456789") == 0;
                        });
    std::string hint = did_you_mean(key, header.cells);
    if (hint.empty() && is_row) {
      hint = "if the file has no header, name its columns with `columns`";
    } else if (hint.empty()) {
      hint = fmt::format(
          "the nearest is '{}'; map it with `from`, or set `delimiter`, `skip_rows` or `columns`",
          nearest(key, header.cells).substr(0, 80));
      if (!is_text(hint)) hint = "map another with `from`, or set `delimiter`";
    }
    throw source_error(head_.path, header.span.line, "no column for the key '" + key + "'", hint);
  }

  const CsvHead& head_;
  const FileOptions& options_;
  const MappedFields& fields_;
  ColumnMatcher matcher_;
  std::size_t key_count_;  // The keys lead the matcher's names.
  std::string delimiters_;
  std::vector<Span> lines_;
};

}  // namespace

CsvLayout find_csv_layout(const CsvHead& head, const FileOptions& options,
                          const MappedFields& fields, const Warn& warn) {
  return LayoutFinder(head, options, fields).find(warn);
}

}  // namespace reknit
