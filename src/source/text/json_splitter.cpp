#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "source/text/json_format.h"
#include "source/text/json_text.h"

namespace reknit {
namespace {

constexpr ByteSet string_stops{'"', '\\', '\r', '\n'};
constexpr ByteSet nested_stops{'"', '{', '}', '[', ']', '\r', '\n'};

// Checks the grammar on the way to the records. Within a record, or a value off that way, it
// follows only strings and brackets, and leaves the rest to the parser.
class JsonSplitter final : public Splitter {
 public:
  JsonSplitter(std::string path, const std::string& records_path)
      : Splitter(std::move(path)), records_path_(records_path) {
    for (std::size_t at = 0; at < records_path.size(); at += steps_.back().size() + 1) {
      steps_.push_back(records_path.substr(at, records_path.find('.', at) - at));
    }
  }

  void finish() override {
    if (is_in_value_) throw_broken(value_line_, "the file ends inside the value that starts here");
    if (expected_ != Expected::document) throw_broken(line(), "the file ends too soon");
    if (!has_document_) {
      throw source_error(path(), line(), "the file holds no JSON",
                         "export it again; a file with no records holds []");
    }
  }

 private:
  enum class Expected { document, name, colon, value, next_name, item, next_item };

  void scan(std::string_view piece) override {
    for (std::size_t at = 0; at < piece.size();) {
      if (is_in_value_) {
        const std::size_t end = pass_value(piece, at);
        if (expected_ == Expected::colon && name_.size() < longest_name_bytes) {
          name_.append(piece.substr(at, end - at));
        }
        if (!is_in_value_ && is_in_record()) end_record(end);
        at = end;
        continue;
      }
      const char byte = piece[at];
      if (is_line_end(byte)) {
        count_line_end(byte, at);
      } else if (byte != ' ' && byte != '\t') {
        take_token(byte, at);
      }
      ++at;
    }
  }

  void take_token(char byte, std::size_t place) {
    switch (expected_) {
      case Expected::document:
        return begin_document(byte, place);
      case Expected::name:
        if (byte == '}') return close_object();
        require(byte == '"', byte, "a name in double quotes");
        name_ = byte;
        return begin_value(byte, Expected::colon);
      case Expected::colon:
        require(byte == ':', byte, "a colon");
        expected_ = Expected::value;
        return;
      case Expected::value:
        if (is_next_step(json_string_value(name_))) return follow_path(byte, place);
        return begin_value(byte, Expected::next_name);
      case Expected::next_name:
        if (byte == '}') return close_object();
        require(byte == ',', byte, "a comma or }");
        expected_ = Expected::name;
        return;
      case Expected::item:
      case Expected::next_item:
        return take_in_array(byte, place);
    }
  }

  void take_in_array(char byte, std::size_t place) {
    if (byte == ']') {
      expected_ = after_value();
    } else if (expected_ == Expected::item) {
      begin_record(place);
      begin_value(byte, Expected::next_item);
    } else {
      require(byte == ',', byte, "a comma or ]");
      expected_ = Expected::item;
    }
  }

  void begin_document(char byte, std::size_t place) {
    require(byte == '{' || byte == '[', byte, "an array or an object");
    has_document_ = true;
    has_found_records_ = false;
    document_line_ = line();
    steps_found_ = 0;
    other_names_.clear();
    follow_path(byte, place);
  }

  bool is_next_step(std::string name) {
    if (name == steps_[open_objects_ - 1]) {
      steps_found_ = open_objects_;
      other_names_.clear();
      return true;
    }
    if (open_objects_ > steps_found_ && other_names_.size() < most_other_names) {
      other_names_.push_back(std::move(name));
    }
    return false;
  }

  // Takes the first byte of a value that lies on `records_path`.
  void follow_path(char byte, std::size_t place) {
    const bool has_arrived = open_objects_ == steps_.size();
    if (byte != '{' && (byte != '[' || !has_arrived)) {
      throw source_error(
          path(), line(), fmt::format("`records_path` '{}' leads to no records", records_path_),
          "it must pass through objects to an array; leave it out if the file is one array");
    }
    has_found_records_ = has_found_records_ || has_arrived;
    if (!has_arrived) {
      ++open_objects_;
      expected_ = Expected::name;
    } else if (byte == '[') {
      expected_ = Expected::item;
    } else {
      begin_record(place, true);
      begin_value(byte, after_value());
    }
  }

  void close_object() {
    --open_objects_;
    expected_ = after_value();
    if (open_objects_ > 0 || has_found_records_) return;
    const std::string& step = steps_[steps_found_];
    const std::string guess = did_you_mean(step, other_names_);
    throw source_error(
        path(), document_line_,
        fmt::format("`records_path` '{}' is not there: no field '{}'", records_path_, step),
        guess.empty() ? "give the names that lead to the array, with points between" : guess);
  }

  Expected after_value() const {
    return open_objects_ == 0 ? Expected::document : Expected::next_name;
  }

  void begin_value(char byte, Expected after) {
    is_in_string_ = byte == '"';
    depth_ = byte == '{' || byte == '[' ? 1 : 0;
    require(is_in_string_ || depth_ > 0 || !json_word_stops.contains(byte), byte, "a value");
    closer_ = byte == '{' ? '}' : ']';
    is_in_value_ = true;
    value_line_ = line();
    expected_ = after;
  }

  // Gives the place after the value, or the size of the piece if the value goes on.
  std::size_t pass_value(std::string_view piece, std::size_t at) {
    if (!is_in_string_ && depth_ == 0) {
      at = json_word_stops.find_in(piece, at);
      is_in_value_ = at == piece.size();
      return at;
    }
    while (at < piece.size() && is_in_value_) {
      at = is_in_string_ ? pass_string(piece, at) : pass_nested(piece, at);
      is_in_value_ = is_in_string_ || depth_ > 0;
    }
    return at;
  }

  std::size_t pass_string(std::string_view piece, std::size_t at) {
    if (!is_escaped_) at = string_stops.find_in(piece, at);
    if (at == piece.size()) return at;
    if (is_line_end(piece[at])) throw_broken(line(), "a string is not closed on its line");
    is_in_string_ = is_escaped_ || piece[at] != '"';
    is_escaped_ = !is_escaped_ && piece[at] == '\\';
    return at + 1;
  }

  std::size_t pass_nested(std::string_view piece, std::size_t at) {
    at = nested_stops.find_in(piece, at);
    if (at == piece.size()) return at;
    const char byte = piece[at];
    if (byte == '"') {
      is_in_string_ = true;
    } else if (is_line_end(byte)) {
      count_line_end(byte, at);
    } else if (byte == '{' || byte == '[') {
      ++depth_;
    } else if (--depth_ == 0 && byte != closer_) {
      throw_broken(value_line_, "the brackets of the value that starts here do not match");
    }
    return at + 1;
  }

  void require(bool holds, char byte, std::string_view wanted) const {
    if (holds) return;
    if (byte == '\0' || byte == '\xfe' || byte == '\xff') {
      throw source_error(path(), line(), std::string(wrong_encoding), std::string(encoding_hint));
    }
    throw_broken(line(), byte == '/' ? "JSON has no comments" : fmt::format("expected {}", wanted));
  }

  [[noreturn]] void throw_broken(std::uint64_t where, const std::string& reason) const {
    throw source_error(path(), where, "broken JSON: " + reason,
                       "correct it, or export the file again; if it is not JSON, set `format`");
  }

  static constexpr std::size_t longest_name_bytes = 4096;
  static constexpr std::size_t most_other_names = 100;

  std::string records_path_;
  std::vector<std::string> steps_;

  Expected expected_ = Expected::document;  // After the present value, if inside one.
  std::size_t open_objects_ = 0;            // Those on the way to the records.
  std::string name_;                        // The latest in them, with its quotes.
  bool has_document_ = false;
  bool has_found_records_ = false;

  // To say why a document lacks `records_path`.
  std::uint64_t document_line_ = 0;
  std::size_t steps_found_ = 0;
  std::vector<std::string> other_names_;

  // The value being passed over.
  bool is_in_value_ = false;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  std::uint64_t depth_ = 0;
  char closer_ = 0;
  std::uint64_t value_line_ = 0;
};

}  // namespace

std::unique_ptr<Splitter> make_json_splitter(std::string path, const std::string& records_path) {
  return std::make_unique<JsonSplitter>(std::move(path), records_path);
}

}  // namespace reknit
