#include <fmt/core.h>
#include <simdjson.h>

#include <bit>
#include <charconv>
#include <deque>
#include <map>
#include <new>

#include "core/functions/unicode.h"
#include "core/limits.h"
#include "core/lists.h"
#include "core/text.h"
#include "source/text/json_format.h"
#include "source/text/json_text.h"
#include "source/text/json_value.h"
#include "source/text/odd_numbers.h"

namespace reknit {
namespace {

namespace dom = simdjson::dom;

static_assert(RecordParser::padding_bytes >= simdjson::SIMDJSON_PADDING);

// Sorts names by length, so that most that are not in it cost no comparison.
class NameSet {
 public:
  explicit NameSet(const std::vector<std::string>& names) : is_empty_(names.empty()) {
    for (const std::string& name : names) buckets_[name.size() % buckets_.size()].push_back(name);
  }

  bool empty() const { return is_empty_; }
  bool contains(std::string_view name) const {
    const std::vector<std::string>& bucket = buckets_[name.size() % buckets_.size()];
    return is_among(name, bucket);
  }

 private:
  std::array<std::vector<std::string>, 32> buckets_;
  bool is_empty_;
};

struct JsonSettings {
  NameSet names;
  std::vector<std::string> keys;
  std::vector<std::string> null_values;
  char decimal = 0;
  std::map<std::string, std::string> by_lower_name;  // If fields match in any case.
};

std::string in_lower_case(std::string_view name) {
  std::string lower;
  unicode::put_lower(lower, name);
  return lower;
}

class JsonParser final : public RecordParser, public JsonReader {
 public:
  explicit JsonParser(std::shared_ptr<const JsonSettings> settings)
      : settings_(std::move(settings)) {}

  void parse(std::string_view text, const Span& span, RecordSink& sink) override {
    // Files that were joined end to end keep their marks.
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    dom::element root;
    const simdjson::error_code error = read_leniently(text, root);
    if (error == simdjson::EMPTY) return;
    if (error != simdjson::SUCCESS) return reject_unread(error, text, span, sink);

    dom::object fields;
    if (root.get(fields) != simdjson::SUCCESS) {
      return reject_text(sink, span, text,
                         "a record must be a JSON object; if the file is one array of them, set "
                         "`format` to json");
    }
    if (span.is_document && wraps_records(fields)) {
      return reject_text(sink, span, text,
                         "the object has no key field, but it holds an array of objects; if those "
                         "are the records, set `records_path`");
    }

    nodes_.emplace_back().kind = NodeKind::object;
    for (const auto [name, value] : fields) {
      if (settings_->names.empty() || settings_->names.contains(name)) {
        add(name, value);
      } else if (const auto& names = settings_->by_lower_name; !names.empty()) {
        const auto found = names.find(in_lower_case(name));
        if (found != names.end() && fields[found->second].error() != simdjson::SUCCESS)
          add(found->second, value);
      }
    }
    nodes_.front().size = nodes_.size();
    sink.accept({nodes_.data(), span.line, settings_->decimal});
  }

  const Node* read(std::string_view text, std::string& problem) override {
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    dom::element root;
    const simdjson::error_code error = read_leniently(text, root);
    if (error == simdjson::SUCCESS) {
      add({}, root);
      return nodes_.data();
    }
    problem = error == simdjson::EMPTY ? "it is empty"
              : !is_text(text)         ? "it is not text in UTF-8"
              : error == simdjson::DEPTH_ERROR
                  ? fmt::format("it is nested more than {} levels deep", limits::record_depth)
                  : std::string(describe(error));
    return nullptr;
  }

 private:
  simdjson::error_code read_leniently(std::string_view text, dom::element& root) {
    nodes_.clear();
    digits_.clear();
    const simdjson::error_code error = read_strictly(text, root);
    has_disguises_ = error != simdjson::SUCCESS && error != simdjson::DEPTH_ERROR &&
                     disguise_odd_numbers(text, disguised_);
    if (!has_disguises_) return error;
    const std::size_t size = disguised_.size();
    disguised_.append(padding_bytes, ' ');
    return read_strictly({disguised_.data(), size}, root);
  }

  simdjson::error_code read_strictly(std::string_view text, dom::element& root) {
    // Left to itself, simdjson would allocate for each record that is longer than the last.
    if (text.size() >= capacity_) {
      capacity_ = std::bit_ceil(text.size() + 4096);
      // simdjson refuses the depth that it is given.
      if (parser_.allocate(capacity_, limits::record_depth + 1) != simdjson::SUCCESS ||
          parser_.doc.allocate(capacity_) != simdjson::SUCCESS) {
        throw std::bad_alloc();
      }
    }
    return parser_.parse(text.data(), text.size(), false).get(root);
  }

  static void reject_unread(simdjson::error_code error, std::string_view text, const Span& span,
                            RecordSink& sink) {
    if (!is_text(text)) return reject_encoding(sink, span, text);
    if (error == simdjson::DEPTH_ERROR) {
      return reject_text(
          sink, span, text,
          fmt::format("the record is nested more than {} levels deep", limits::record_depth));
    }
    reject_text(sink, span, text, fmt::format("malformed JSON: {}", describe(error, trim(text))));
  }

  static std::string_view describe(simdjson::error_code error, std::string_view text) {
    if (text.ends_with(',') || text.size() == 1 || text.find_first_of("\"]}") == 0) {
      return "the line is not one whole value; if the file is one JSON document, set `format` "
             "to json";
    }
    return describe(error);
  }

  static std::string_view describe(simdjson::error_code error) {
    switch (error) {
      case simdjson::UNCLOSED_STRING:
        return "a string is not closed";
      case simdjson::UNESCAPED_CHARS:
        return "a string holds a tab or another control character that is not escaped";
      case simdjson::STRING_ERROR:
        return "a string holds a bad escape";
      case simdjson::NUMBER_ERROR:
        return "a number is misspelled";
      default:
        return "a comma, colon, bracket or double quote is missing or out of place, or there is a "
               "comment";
    }
  }

  bool wraps_records(dom::object fields) const {
    bool holds_objects = false;
    for (const auto [name, value] : fields) {
      const std::vector<std::string>& keys = settings_->keys;
      if (is_among(name, keys)) return false;
      holds_objects =
          holds_objects || (!settings_->names.contains(name) && value.at(0).is_object());
    }
    return holds_objects && !settings_->keys.empty();
  }

  void add(std::string_view name, dom::element value) {
    const std::size_t place = nodes_.size();
    Node& node = nodes_.emplace_back();
    node.name = name;
    switch (value.type()) {
      case dom::element_type::STRING:
        return set_text(node, value.get_string().value_unsafe());
      case dom::element_type::INT64:
        node.kind = NodeKind::integer;
        node.integer = value.get_int64().value_unsafe();
        return;
      case dom::element_type::UINT64:
        node.kind = NodeKind::huge_number;
        node.text = keep_digits(value.get_uint64().value_unsafe());
        return;
      case dom::element_type::DOUBLE:
        node.kind = NodeKind::real;
        node.real = value.get_double().value_unsafe();
        return;
      case dom::element_type::BOOL:
        node.kind = NodeKind::boolean;
        node.integer = value.get_bool().value_unsafe() ? 1 : 0;
        return;
      case dom::element_type::ARRAY: {
        node.kind = NodeKind::list;
        const dom::array items = value.get_array().value_unsafe();
        for (const dom::element item : items) add({}, item);
        break;
      }
      case dom::element_type::OBJECT: {
        node.kind = NodeKind::object;
        const dom::object fields = value.get_object().value_unsafe();
        for (const auto [field_name, field] : fields) add(field_name, field);
        break;
      }
      default:
        return;
    }
    nodes_[place].size = nodes_.size() - place;
  }

  void set_text(Node& node, std::string_view text) const {
    if (is_null_value(text, settings_->null_values)) return;
    node.kind = NodeKind::text;
    node.text = text;
    if (has_disguises_) reveal_odd_number(node);
  }

  std::string_view keep_digits(std::uint64_t number) {
    char* const begin = digits_.emplace_back().data();
    return {begin, std::to_chars(begin, begin + sizeof(Digits), number).ptr};
  }

  using Digits = std::array<char, 20>;

  std::shared_ptr<const JsonSettings> settings_;
  dom::parser parser_;
  std::size_t capacity_ = 0;
  std::vector<Node> nodes_;
  std::deque<Digits> digits_;
  std::string disguised_;
  bool has_disguises_ = false;
};

}  // namespace

ParserFactory json_parsers(const FileOptions& options, const MappedFields& fields) {
  auto settings = std::make_shared<JsonSettings>(JsonSettings{
      NameSet(all_names(fields)), fields.keys, options.null_values, options.decimal.value_or(0)});
  if (options.fields_in_any_case) {
    for (const std::string& name : all_names(fields))
      settings->by_lower_name.emplace(in_lower_case(name), name);
  }
  return [settings] { return std::make_unique<JsonParser>(settings); };
}

std::unique_ptr<JsonReader> make_json_reader() {
  return std::make_unique<JsonParser>(
      std::make_shared<const JsonSettings>(JsonSettings{NameSet({})}));
}

bool is_utf8(std::string_view bytes) {
  // For a short text, the call would cost more than this.
  constexpr std::size_t short_bytes = 32;
  const auto is_ascii = [](char byte) { return (byte & 0x80) == 0; };
  return (bytes.size() <= short_bytes && std::all_of(bytes.begin(), bytes.end(), is_ascii)) ||
         simdjson::validate_utf8(bytes);
}

std::string json_string_value(const std::string& quoted) {
  dom::parser parser;
  std::string_view value;
  return parser.parse(quoted).get(value) == simdjson::SUCCESS ? std::string(value) : std::string();
}

}  // namespace reknit
