// CSV files for `neo4j-admin database import full`, as Neo4j 5.26 reads them.

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "export/output.h"
#include "export/snapshot.h"
#include "reknit/error.h"

namespace reknit::exporting {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view arguments_file = "import.args";
constexpr std::size_t default_read_buffer_bytes = std::size_t{4} << 20;
constexpr std::size_t files_per_type = 4096;
constexpr std::size_t name_bytes_in_file_name = 64;

// The importer has no escape inside a list, so items are joined by the first of these that no item
// and no label holds.
constexpr std::string_view delimiters = ";|~^\x1f\x1e\x1d\x1c\x07\x06\x05\x04\x03\x02\x01";

// In the order of Scalar.
constexpr std::array<std::string_view, 8> type_names = {
    "", "boolean", "long", "double", "string", "date", "localdatetime", "datetime"};

bool is_unicode(const std::string& text) {
  static const RE2 unicode(R"([\x00-\x{D7FF}\x{E000}-\x{10FFFF}]*)");
  return RE2::FullMatch(text, unicode);
}

void put_quoted(std::string& out, std::string_view text) {
  out.push_back('"');
  for (const char byte : text) out.append(byte == '"' ? 2 : 1, byte);
  out.push_back('"');
}

// The layout is the number of a form for each of the table's columns.
std::string header_of(const Table& table, std::string_view layout) {
  std::string header = table.is_edge ? fmt::format(":START_ID({}),:END_ID({}),:TYPE",
                                                   as_token(table.source), as_token(table.target))
                                     : fmt::format(":ID({}),:LABEL", as_token(table.name));
  ByteReader choices(layout);
  for (const auto& [name, forms] : table.columns) {
    const Form form = *std::next(forms.begin(), choices.byte());
    const std::string_view type = type_names.at(static_cast<std::size_t>(form.scalar));
    put_quoted(header += ',', fmt::format("{}:{}{}", name, type, form.is_list ? "[]" : ""));
  }
  return header + "\n";
}

// The id space already tells the type.
std::string_view without_type(std::string_view id) {
  const std::string_view key = id.substr(id.find(':') + 1);
  return key.empty() ? "_" : key;
}

class Neo4jAdmin final : public Format {
 public:
  std::string_view name() const override { return "neo4j-admin CSV"; }

  std::string import_command() const override {
    return fmt::format("neo4j-admin database import full neo4j @{}", arguments_file);
  }

  bool is_export(const std::string& path) const override {
    static const RE2 own(R"((nodes|edges)-\d+-.*\.csv|import\.(args|report))");
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
      if (!RE2::FullMatch(entry.path().filename().string(), own)) return false;
    }
    return !error &&
           (fs::is_empty(path, error) || fs::exists(fs::path(path) / arguments_file, error));
  }

  std::string_view admit_type(const std::string& name) override {
    return keep_whole(name) ? "" : "its name holds every list delimiter";
  }

  std::string_view admit_property(const std::string& name, const Value& value,
                                  bool /*is_on_edge*/) override {
    // The importer would cut "(kg)" out of "mass (kg)", and says nothing of it.
    if (name.empty() || name.find_first_of(std::string_view("({\r\n\0", 5)) != std::string::npos ||
        !is_unicode(name)) {
      return "a header cannot hold a name that is empty or has '(', '{' or a line break";
    }
    if (value.kind != ValueKind::list) return is_unicode(value.text) ? "" : "it is not UTF-8";
    if (value.items.empty()) return "the importer drops an empty list";
    const Scalar scalar = form_of(value).scalar;
    if (scalar == Scalar::none) return "a list holds null, a list, or items of several types";
    if (scalar != Scalar::text) return {};
    std::string texts;
    for (const Value& item : value.items) texts += item.text + " ";
    if (texts == " ") return "the importer drops a list of one empty text";
    if (!is_unicode(texts)) return "it is not UTF-8";
    return keep_whole(texts) ? "" : "with the other lists, it holds every list delimiter";
  }

  void write(Snapshot& snapshot, const std::string& path) override {
    folder_ = path + "/";
    make_output_folder(path);
    for (const Table& table : snapshot.tables()) write_table(snapshot, table);
    if (file_count_ == 0) {
      // The importer will not start without a file of nodes.
      const Table none{.name = "none"};
      OutputFile file(add_file(none));
      file.write(header_of(none, {}));
      file.finish();
    }

    OutputFile file(folder_ + std::string(arguments_file));
    file.write(
        fmt::format("# In this folder: {}\n"
                    "--id-type=string\n--input-encoding=UTF-8\n--legacy-style-quoting=false\n"
                    "--ignore-empty-strings=false\n--trim-strings=false\n"
                    "--array-delimiter=U+{:04X}\n--multiline-fields={}\n--read-buffer-size={}\n{}",
                    import_command(), static_cast<int>(free_delimiters_.front()), has_line_breaks_,
                    std::max(default_read_buffer_bytes, 2 * longest_row_), file_arguments_));
    file.finish();
  }

 private:
  // Gives up the delimiters that would split this text, unless that leaves none.
  bool keep_whole(std::string_view text) {
    std::string left = free_delimiters_;
    std::erase_if(left, [&](char byte) { return text.find(byte) != std::string_view::npos; });
    if (!left.empty()) free_delimiters_ = left;
    return !left.empty();
  }

  // Quotes tell empty text from a missing value.
  void put_cell(std::string& row, const Value& value) const {
    if (value.kind == ValueKind::text || value.kind == ValueKind::time) {
      return put_quoted(row, value.text);
    }
    if (value.kind != ValueKind::list) return put_scalar(row, value);
    std::string items;
    for (const Value& item : value.items) {
      put_scalar(items, item);
      items.push_back(free_delimiters_.front());
    }
    items.pop_back();
    put_quoted(row, items);
  }

  void put_row(std::string& row, std::string& layout, const Table& table,
               const Entry& entry) const {
    row.append(without_type(entry.id)).push_back(',');
    if (table.is_edge) row.append(without_type(entry.target_id)).push_back(',');
    put_quoted(row, table.name);
    auto property = entry.properties.begin();
    for (const auto& [name, forms] : table.columns) {
      row.push_back(',');
      layout.push_back(0);
      if (property == entry.properties.end() || property->first != name) continue;
      const Value& value = (property++)->second;
      put_cell(row, value);
      if (forms.size() == 1) continue;
      layout.back() = static_cast<char>(std::distance(forms.begin(), forms.find(form_of(value))));
    }
  }

  // A header gives a property one type, so where types are mixed each combination gets a file.
  void write_table(Snapshot& snapshot, const Table& table) {
    Sorter rows(snapshot.scratch());
    std::string row;
    std::string layout;
    snapshot.read(table, [&](const Entry& entry) {
      row.clear();
      layout.clear();
      put_row(row, layout, table, entry);
      has_line_breaks_ = has_line_breaks_ || row.find_first_of("\r\n") != std::string::npos;
      longest_row_ = std::max(longest_row_, row.size());
      rows.add(layout, row += '\n');
    });
    std::size_t count = 0;
    for (SortedReader sorted = rows.read(); sorted.valid();) {
      if (++count > files_per_type) {
        throw Error(ErrorKind::guard,
                    fmt::format("the properties of '{}' mix their types in more than {} ways",
                                table.name, files_per_type),
                    "give them types in the manifest, or export GraphML");
      }
      layout = sorted.key();
      OutputFile file(add_file(table));
      file.write(header_of(table, layout));
      for (; sorted.valid() && sorted.key() == layout; sorted.next()) file.write(sorted.value());
      file.finish();
    }
  }

  std::string add_file(const Table& table) {
    // The importer reads a file's name as a pattern, and splits it at commas.
    std::string word = table.name.substr(0, name_bytes_in_file_name);
    static const RE2 unsafe("[^A-Za-z0-9]+", RE2::Latin1);
    RE2::GlobalReplace(&word, unsafe, "_");
    const std::string name =
        fmt::format("{}-{:03}-{}.csv", table.is_edge ? "edges" : "nodes", ++file_count_, word);
    file_arguments_ += fmt::format("--{}={}\n", table.is_edge ? "relationships" : "nodes", name);
    return folder_ + name;
  }

  std::string free_delimiters_{delimiters};
  std::string folder_;
  std::string file_arguments_;
  std::size_t file_count_ = 0;
  std::size_t longest_row_ = 0;
  bool has_line_breaks_ = false;
};

}  // namespace

std::unique_ptr<Format> make_neo4j_admin() {
  return std::make_unique<Neo4jAdmin>();
}

}  // namespace reknit::exporting
