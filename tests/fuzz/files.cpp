#include <fmt/core.h>

#include <random>

#include "checks.h"
#include "core/hash.h"
#include "core/packed_nodes.h"
#include "source/file/csv_layout.h"
#include "source/text/json_format.h"
#include "source/text/json_text.h"
#include "source/text/json_value.h"
#include "targets.h"

namespace reknit::fuzz {
namespace {

struct Parsed final : RecordSink {
  void accept(const Record& record) override {
    require_sound(*record.root);
    for (const Node* node = record.root; node != record.root->next(); ++node)
      require(is_utf8(node->name) && is_utf8(node->text), "a record's text is UTF-8");
    put_field(records.emplace_back(), {}, *record.root);
  }

  void reject(std::uint64_t /*line*/, const Rejection& rejection) override {
    require(is_utf8(rejection.value), "what a reject keeps is UTF-8");
    ++rejects;
  }

  bool is_clean() const { return !is_refused && rejects == 0 && !records.empty(); }

  std::vector<std::string> records;
  std::size_t rejects = 0;
  bool is_refused = false;
};

using MakeSplitter = std::function<std::unique_ptr<Splitter>()>;

struct Split {
  std::vector<Span> spans;
  std::string refusal;

  bool operator==(const Split&) const = default;
};

Split split_in_pieces(const MakeSplitter& make, std::string_view text,
                      const std::function<std::size_t()>& next_size) {
  const std::unique_ptr<Splitter> splitter = make();
  std::string refusal = refusal_of(ErrorKind::source, [&] {
    while (!text.empty()) {
      const std::string_view piece = text.substr(0, next_size());
      splitter->feed(piece);
      text.remove_prefix(piece.size());
    }
    splitter->finish();
  });
  return {std::move(splitter->spans()), std::move(refusal)};
}

Split split_anywhere(const MakeSplitter& make, std::string_view text) {
  std::minstd_rand random(hash_of(text));
  Split whole = split_in_pieces(make, text, [&] { return text.size(); });
  require(whole == split_in_pieces(make, text, [] { return 1; }) &&
              whole == split_in_pieces(make, text, [&] { return 1 + random() % 16; }),
          "the records are the same wherever the text is cut");
  return whole;
}

std::string padded(std::string_view text) {
  return std::string(text).append(RecordParser::padding_bytes, ' ');
}

std::string_view text_at(std::string_view text, const Span& span) {
  require(span.begin < span.end && span.end <= text.size(), "a record lies within the text");
  return text.substr(span.begin, span.end - span.begin);
}

Parsed parse_all(const ParserFactory& make, std::string_view text, const Split& split) {
  Parsed parsed;
  parsed.is_refused = !split.refusal.empty();
  const std::string block = padded(text);
  const std::unique_ptr<RecordParser> parser = make();
  for (const Span& span : split.spans)
    parser->parse(text_at({block.data(), text.size()}, span), span, parsed);
  return parsed;
}

Parsed parse_csv(std::string_view text, const FileOptions& options, const MappedFields& fields) {
  CsvLayout layout;
  const auto find_layout = [&] {
    layout = find_csv_layout({"f", text, true, options.format == FileFormat::tsv}, options, fields,
                             [](const std::string& /*warning*/) {});
  };
  if (!refusal_of(ErrorKind::source, find_layout).empty()) return {};
  const auto make_splitter = [&] {
    auto splitter = make_csv_splitter("f", layout.dialect);
    splitter->skip(text.substr(0, layout.rows_begin));
    return splitter;
  };
  const Split split = split_anywhere(make_splitter, text.substr(layout.rows_begin));

  CellReader reader(layout.dialect);
  for (const Span& span : split.spans) {
    reader.start(text_at(text, span));
    for (Cell cell; reader.next(cell);) continue;
    require(reader.is_malformed() || reader.place() == span.end - span.begin,
            "a row's cells end where the row does");
  }
  return parse_all(csv_parsers(layout, options), text, split);
}

void require_cell_comes_back(std::string_view value) {
  if (value.empty() || !is_utf8(value)) return;
  const std::string cell = in_quotes(value, '"');
  const std::array row{Node{.kind = NodeKind::row, .size = 3},
                       Node{.kind = NodeKind::text, .name = "a", .text = value},
                       Node{.kind = NodeKind::text, .name = "b", .text = value}};
  std::vector<std::string> expected(1);
  put_field(expected[0], {}, row[0]);
  require(parse_csv(fmt::format("a,b\n{0}, {0}\r\n", cell), {}, {}).records == expected,
          "any text comes back from a quoted cell");
}

Parsed parse_json(std::string_view text, const FileOptions& options, const MappedFields& fields) {
  const auto make_splitter = [&] {
    return options.format == FileFormat::json_lines ? make_line_splitter("f")
                                                    : make_json_splitter("f", options.records_path);
  };
  return parse_all(json_parsers(options, fields), text, split_anywhere(make_splitter, text));
}

// simdjson, given the whole text, is the judge of the splitter.
void require_items_of_whole(std::string_view text, const Parsed& parsed) {
  const std::string block = padded(text);
  const std::unique_ptr<JsonReader> reader = make_json_reader();
  std::string problem;
  const Node* list = reader->read({block.data(), text.size()}, problem);
  if (list == nullptr || list->kind != NodeKind::list || text.starts_with(byte_order_mark)) return;
  std::vector<std::string> expected;
  for (const Node* item = list->first_child(); item != list->next(); item = item->next()) {
    if (item->has_fields()) put_field(expected.emplace_back(), {}, *item);
  }
  require(!parsed.is_refused && parsed.records == expected, "an array's objects are its records");
}

}  // namespace

bool try_csv(std::string_view input) {
  require_cell_comes_back(input);
  const MappedFields fields{.keys = {"id"}, .expected = {"name"}};
  const FileOptions headless{
      .format = FileFormat::tsv, .quote = '\'', .columns = {"id", "name"}, .skip_rows = 1};
  parse_csv(input, headless, fields);
  const Parsed with_escapes = parse_csv(input, {.null_values = {"\\N"}, .escape = '\\'}, fields);
  return parse_csv(input, {}, {}).is_clean() || with_escapes.is_clean();
}

bool try_json(std::string_view input) {
  const MappedFields fields{.keys = {"id"}, .expected = {"name"}};
  const Parsed plain = parse_json(input, {}, {});
  require_items_of_whole(input, plain);
  parse_json(input, {.format = FileFormat::json_lines, .fields_in_any_case = true}, fields);
  return parse_json(input, {.records_path = "data.items"}, fields).is_clean() || plain.is_clean();
}

}  // namespace reknit::fuzz
