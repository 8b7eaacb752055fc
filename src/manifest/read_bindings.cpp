#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <tuple>

#include "core/text.h"
#include "manifest/stages.h"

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

std::optional<std::size_t> read_count(Fields& fields, std::string_view key) {
  const YamlNode* value = fields.find(key);
  if (value == nullptr) return std::nullopt;
  std::size_t count = 0;
  const char* end = value->text.data() + value->text.size();
  const auto [stop, failure] = std::from_chars(value->text.data(), end, count);
  if (failure == std::errc() && stop == end) return count;
  fields.error(value->where, fmt::format("'{}' must be a whole number", key), "write 0 or more");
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
  const char* unfit = is_table ? "records_path" : "delimiter quote escape columns skip_rows";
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
  if (!fields.refuse_value("format", "parquet", "export the file as CSV or JSON lines")) {
    options.format = fields.choice<FileFormat>("format", {{"csv", csv},
                                                          {"tsv", tsv},
                                                          {"json", json},
                                                          {"jsonl", json_lines},
                                                          {"json_lines", json_lines},
                                                          {"ndjson", json_lines}});
  }
  if (const Name encoding = fields.name("encoding")) options.encoding = encoding.text;
  options.null_values = read_cells(fields, "null_values");
  options.decimal = read_character(fields, "decimal");
  options.records_path = fields.name("records_path").text;
  options.delimiter = read_character(fields, "delimiter");
  options.quote = read_character(fields, "quote").value_or(options.quote);
  options.escape = read_character(fields, "escape");
  options.columns = read_cells(fields, "columns");
  options.skip_rows = read_count(fields, "skip_rows");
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

// All that makes a connector what it is: everything but its name and its resources.
auto substance_of(const FileConnector& connector) {
  const FileOptions& options = connector.options;
  return std::tuple(connector.folder, connector.regex, options.format, options.encoding,
                    options.null_values, options.decimal, options.records_path, options.delimiter,
                    options.quote, options.escape, options.columns, options.skip_rows);
}

class BindingsReader {
 public:
  BindingsReader(Draft& draft, Problems& problems) : draft_(draft), problems_(problems) {}

  void read(const YamlNode* node) {
    Fields fields(node, Place::bindings, "connectors resource_connector", problems_);
    const std::vector<const YamlNode*> nodes = fields.list("connectors");
    problems_.limit(nodes.size(), "connectors", fields.where("connectors"));
    has_all_connectors_ = !nodes.empty() || fields.is_sound();
    for (const YamlNode* item : nodes) read_connector(item);
    for (const YamlNode* item : fields.list("resource_connector")) read_pairing(item);
    for (Written& written : connectors_) {
      if (written.connector.resources.empty()) {
        problems_.warn(written.where, "this connector feeds no resource",
                       "name one with 'resource_name'");
      }
      draft_.connectors.push_back(std::move(written.connector));
    }
  }

 private:
  struct Written {
    FileConnector connector;
    Position where;
    bool has_own_encoding = false;
    const DraftResource* encoding_giver = nullptr;
  };

  void read_connector(const YamlNode* node) {
    if (refuse_first_key(Place::connector_kind, *node, problems_)) {
      has_all_connectors_ = false;
      return;
    }
    Fields fields(node, Place::file_connector,
                  "name regex sub_path resource_name format encoding null_values decimal "
                  "records_path delimiter quote escape columns skip_rows",
                  problems_);
    const Name name = fields.name("name");
    if (!name && !fields.is_sound()) has_all_connectors_ = false;
    Written written{{name.text, join_paths(draft_.folder, fields.name("sub_path").text),
                     read_regex(fields), read_options(fields)},
                    node->where,
                    fields.find("encoding") != nullptr};
    if (fields.is_sound()) {
      const auto [first, is_new] = seen_.emplace(substance_of(written.connector), node->where);
      if (!is_new) {
        problems_.error(
            node->where,
            fmt::format("this connector repeats the one on line {}", first->second.line),
            "keep one, and feed more resources from it with 'resource_connector'");
      }
    }
    if (const auto [first, is_new] = by_name_.emplace(name.text, connectors_.size());
        name && !is_new) {
      problems_.repeated(name, "the connector", connectors_[first->second].where);
      has_all_connectors_ = false;
    }
    feed(written, find_resource(fields.name("resource_name")));
    connectors_.push_back(std::move(written));
  }

  void read_pairing(const YamlNode* node) {
    Fields fields(node, Place::resource_connector, "resource connector", problems_);
    fields.require("resource connector");
    const DraftResource* resource = find_resource(fields.name("resource"));
    const Name name = fields.name("connector");
    if (!name) return;
    if (const auto found = by_name_.find(name.text); found != by_name_.end()) {
      feed(connectors_[found->second], resource);
    } else if (has_all_connectors_) {
      std::vector<std::string> names;
      for (const auto& [known, index] : by_name_) {
        if (!known.empty()) names.push_back(known);
      }
      problems_.unknown(name, "connector", names);
    }
  }

  const DraftResource* find_resource(const Name& name) {
    if (!name) return nullptr;
    for (const DraftResource& resource : draft_.resources) {
      if (resource.resource.name == name.text) return &resource;
    }
    if (draft_.has_all_resources) {
      std::vector<std::string> names;
      names.reserve(draft_.resources.size());
      for (const DraftResource& known : draft_.resources) names.push_back(known.resource.name);
      problems_.unknown(name, "resource", names);
    }
    return nullptr;
  }

  void feed(Written& written, const DraftResource* resource) {
    if (resource == nullptr) return;
    std::vector<std::string>& fed = written.connector.resources;
    if (std::find(fed.begin(), fed.end(), resource->resource.name) != fed.end()) return;
    fed.push_back(resource->resource.name);
    if (written.has_own_encoding || !resource->encoding) return;
    std::string& encoding = written.connector.options.encoding;
    if (written.encoding_giver == nullptr) {
      written.encoding_giver = resource;
      encoding = resource->encoding.text;
    } else if (to_lower_ascii(encoding) != to_lower_ascii(resource->encoding.text)) {
      problems_.error(resource->encoding.where,
                      fmt::format("'{}' reads the same files in another encoding",
                                  written.encoding_giver->resource.name),
                      "set 'encoding' on their connector");
    }
  }

  Draft& draft_;
  Problems& problems_;
  std::vector<Written> connectors_;
  std::map<std::string, std::size_t> by_name_;
  std::map<decltype(substance_of({})), Position> seen_;
  bool has_all_connectors_ = true;
};

}  // namespace

void read_bindings(const YamlNode* node, Draft& draft, Problems& problems) {
  BindingsReader(draft, problems).read(node);
}

}  // namespace reknit::manifest
