#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <tuple>

#include "export/output.h"
#include "export/snapshot.h"

namespace reknit::exporting {
namespace {

constexpr std::string_view opening =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
    "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n";

// The key that holds an element's type, under the name that TinkerPop gives it.
std::string_view label_key(bool is_edge) {
  return is_edge ? "labelE" : "labelV";
}

bool is_xml_text(const std::string& text) {
  static const RE2 allowed(R"([\t\n\r -\x{D7FF}\x{E000}-\x{FFFD}\x{10000}-\x{10FFFF}]*)");
  return RE2::FullMatch(text, allowed);
}

bool is_finite(const Value& value) {
  return std::isfinite(value.real) &&
         std::all_of(value.items.begin(), value.items.end(), is_finite);
}

// A parser would change a bare tab or line break in an attribute, and a bare CR anywhere.
std::string escaped(std::string_view text) {
  std::string out;
  for (const char byte : text) {
    if (byte == '&') {
      out += "&amp;";
    } else if (byte == '<') {
      out += "&lt;";
    } else if (byte == '>') {
      out += "&gt;";
    } else if (byte == '"') {
      out += "&quot;";
    } else if (byte == '\t' || byte == '\n' || byte == '\r') {
      out += fmt::format("&#{};", static_cast<int>(byte));
    } else {
      out.push_back(byte);
    }
  }
  return out;
}

std::string spelled(const Value& value) {
  std::string text;
  if (value.kind == ValueKind::list) {
    put_json_value(text, value);
  } else {
    put_scalar(text, value);
  }
  return text;
}

// GraphML has no lists or times. They are strings, under keys that say what they hold.
struct KeyType {
  std::string_view name;
  std::string_view description;

  auto operator<=>(const KeyType&) const = default;
};

KeyType key_type_of(Form form) {
  if (form.is_list) return {"string", "JSON list"};
  switch (form.scalar) {
    case Scalar::boolean:
      return {"boolean"};
    case Scalar::integer:
      return {"long"};
    case Scalar::real:
      return {"double"};
    case Scalar::text:
      return {"string"};
    default:
      return {"string", "ISO 8601"};
  }
}

class Graphml final : public Format {
 public:
  std::string_view name() const override { return "GraphML"; }

  bool is_export(const std::string& path) const override {
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return false;
    std::string start(opening.size(), '\0');
    std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
    return start == opening || std::filesystem::is_empty(path, error);
  }

  std::string_view admit_type(const std::string& name) override {
    return is_xml_text(name) ? "" : "its name has a character that XML 1.0 cannot hold";
  }

  std::string_view admit_property(const std::string& name, const Value& value,
                                  bool is_on_edge) override {
    if (name == label_key(is_on_edge)) return "that name holds each element's type";
    if (const std::string_view flaw = admit_type(name); !flaw.empty()) return flaw;
    if (value.kind == ValueKind::list && !is_finite(value)) {
      return "a JSON list cannot hold NaN or infinity";
    }
    return is_xml_text(spelled(value)) ? "" : "it has a character that XML 1.0 cannot hold";
  }

  void write(Snapshot& snapshot, const std::string& path) override {
    OutputFile file(path);
    file.write(opening);
    file.write(declare_keys(snapshot.tables()));
    file.write("  <graph edgedefault=\"directed\">\n");
    std::string line;
    for (const Table& table : snapshot.tables()) {
      snapshot.read(table, [&](const Entry& entry) {
        line.clear();
        put_element(line, table, entry);
        file.write(line);
      });
    }
    file.write("  </graph>\n</graphml>\n");
    file.finish();
  }

 private:
  // Whether it is for edges, its property and its type.
  using Key = std::tuple<bool, std::string_view, KeyType>;

  std::string declare_keys(const std::vector<Table>& tables) {
    for (const Table& table : tables) {
      for (const auto& [name, forms] : table.columns) {
        for (const Form form : forms) key_ids_[{table.is_edge, name, key_type_of(form)}];
      }
      // NetworkX merges parallel edges that have no id and agree on a property named `key`. Where
      // they have ids it writes them over a property named `id`, so they get none without need.
      numbers_edges_ = numbers_edges_ || (table.is_edge && table.columns.contains("key"));
    }
    std::string text;
    const auto declare = [&](std::string_view id, const Key& key) {
      const auto& [is_edge, name, type] = key;
      text += fmt::format(R"(  <key id="{}" for="{}" attr.name="{}" attr.type="{}")", id,
                          is_edge ? "edge" : "node", escaped(name), type.name);
      text += type.description.empty() ? "/>\n"
                                       : fmt::format("><desc>{}</desc></key>\n", type.description);
    };
    for (const bool is_edge : {false, true}) {
      declare(label_key(is_edge), {is_edge, label_key(is_edge), {"string"}});
    }
    std::size_t count = 0;
    for (auto& [key, id] : key_ids_) {
      id = fmt::format("k{}", count++);
      declare(id, key);
    }
    return text;
  }

  void put_element(std::string& line, const Table& table, const Entry& entry) {
    if (table.is_edge) {
      line += numbers_edges_ ? fmt::format(R"(    <edge id="e{}")", edge_count_++) : "    <edge";
      line += fmt::format(R"( source="{}" target="{}">)", entry.id, entry.target_id);
    } else {
      line += fmt::format(R"(    <node id="{}">)", entry.id);
    }
    const auto put_data = [&](std::string_view key, std::string_view text) {
      line += fmt::format(R"(<data key="{}">{}</data>)", key, escaped(text));
    };
    put_data(label_key(table.is_edge), table.name);
    for (const auto& [name, value] : entry.properties) {
      put_data(key_ids_.at({table.is_edge, name, key_type_of(form_of(value))}), spelled(value));
    }
    line += table.is_edge ? "</edge>\n" : "</node>\n";
  }

  std::map<Key, std::string> key_ids_;
  bool numbers_edges_ = false;
  std::uint64_t edge_count_ = 0;
};

}  // namespace

std::unique_ptr<Format> make_graphml() {
  return std::make_unique<Graphml>();
}

}  // namespace reknit::exporting
