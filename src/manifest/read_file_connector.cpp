#include <fmt/core.h>
#include <re2/re2.h>

#include <filesystem>

#include "core/archive.h"
#include "core/text.h"
#include "manifest/connector_kind.h"

namespace reknit::manifest {
namespace {

std::optional<char> read_character(Fields& fields, std::string_view key) {
  const YamlNode* value = fields.find(key);
  if (value == nullptr) return std::nullopt;
  const std::string& text = value->text;
  if (text == "\\t" || to_lower_ascii(text) == "tab") return '\t';
  if (value->is_scalar() && text.size() == 1 && text != "\n" && text != "\r") return text[0];
  fields.error(value->where, fmt::format("'{}' must be one ASCII character", key),
               "put it in single quotes, as in ';', or write tab");
  return std::nullopt;
}

// Cells as they are spelled: to YAML a bare NULL is no text at all, but here it is meant as text.
std::vector<std::string> read_cells(Fields& fields, std::string_view key) {
  std::vector<std::string> cells;
  for (const YamlNode* item : fields.list(key)) {
    const bool is_spelled = item->is_scalar() || !item->text.empty();
    cells.push_back(is_spelled ? item->text : fields.name_in(key, *item).text);
  }
  return cells;
}

void check_options(Fields& fields, const FileOptions& options) {
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    fields.error(fields.where("decimal"), "'decimal' must be a point or a comma",
                 "write '.' or ','");
  }
  if (options.delimiter &&
      (options.delimiter == options.quote || options.delimiter == options.escape)) {
    fields.error(fields.where("delimiter"), "the delimiter is also the quote or the escape",
                 "give each its own character");
  }
  if (!options.format) return;
  const bool is_table = options.format == FileFormat::csv || options.format == FileFormat::tsv;
  std::string unfit = is_table ? "" : "delimiter quote escape columns skip_rows ";
  if (is_table || options.format == FileFormat::parquet) unfit += "records_path";
  for (const std::string& key : split(unfit, ' ')) {
    if (fields.find(key) == nullptr) continue;
    fields.error(
        fields.where(key),
        fmt::format("'{}' does not apply to the format '{}'", key, fields.name("format").text),
        "remove it, or change 'format'");
  }
}

FileOptions read_options(Fields& fields) {
  using enum FileFormat;
  FileOptions options;
  options.format = fields.choice<FileFormat>("format", {{"csv", csv},
                                                        {"tsv", tsv},
                                                        {"json", json},
                                                        {"jsonl", json_lines},
                                                        {"json_lines", json_lines},
                                                        {"ndjson", json_lines},
                                                        {"parquet", parquet}});
  if (const Name encoding = fields.name("encoding")) options.encoding = encoding.text;
  options.null_values = read_cells(fields, "null_values");
  options.decimal = read_character(fields, "decimal");
  options.records_path = fields.name("records_path").text;
  options.delimiter = read_character(fields, "delimiter");
  options.quote = read_character(fields, "quote").value_or(options.quote);
  options.escape = read_character(fields, "escape");
  options.columns = read_cells(fields, "columns");
  options.skip_rows = fields.count("skip_rows");
  check_options(fields, options);
  return options;
}

std::string read_regex(Fields& fields) {
  const Name regex = fields.name("regex");
  const RE2 compiled(regex.text, RE2::Quiet);
  if (!compiled.ok()) {
    fields.error(regex.where, "'regex' is not a regular expression: " + compiled.error(),
                 R"(use RE2's syntax, as in '^orders.*\.csv$')");
  }
  return regex.text;
}

std::string join_paths(const std::string& folder, const std::string& sub_path) {
  std::string path = (std::filesystem::path(folder) / sub_path).lexically_normal().string();
  if (path.size() > 1 && path.back() == '/') path.pop_back();
  return path;
}

ConnectorReading read_file_connector(Fields& fields, const ConnectorContext& context) {
  const std::string sub_path = fields.name("sub_path").text;
  FileConnector file{join_paths(context.folder, sub_path), read_regex(fields), read_options(fields),
                     fields.find("encoding") != nullptr};
  const FileOptions& options = file.options;
  std::string substance =
      pack(join_paths(".", sub_path), file.regex, options.format, options.encoding,
           options.null_values, options.decimal, options.records_path, options.delimiter,
           options.quote, options.escape, options.columns, options.skip_rows);
  return {std::move(file), std::move(substance)};
}

}  // namespace

const ConnectorKind file_kind = {
    .name = "file",
    .place = Place::file_connector,
    .keys =
        "regex sub_path format encoding null_values decimal records_path delimiter quote escape "
        "columns skip_rows",
    .read = read_file_connector};

}  // namespace reknit::manifest
