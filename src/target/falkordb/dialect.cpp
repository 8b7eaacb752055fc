#include "target/falkordb/dialect.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/json.h"
#include "target/target.h"

namespace reknit::falkordb {
namespace {

std::string quote(std::string_view name) {
  // There is no escape, so a name that check_names() has not seen could end the quoting.
  if (name.find_first_of(dialect.refused_in_names) != std::string_view::npos) {
    throw Error(ErrorKind::manifest, "FalkorDB cannot hold a name with a backtick or a NUL in it");
  }
  return fmt::format("`{}`", name);
}

// An index splits a text at each byte 1, and files it under each piece without its outer spaces.
std::string_view index_term(std::string_view text) {
  constexpr std::string_view blanks = " \t\n\v\f\r\1";
  if (text.size() > indexed_bytes) return {};
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  text = text.substr(0, text.find('\1'));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Parameters are literals in front of the statement: CYPHER size=1 rows=[["a",1]] UNWIND ...
class TextParameters final : public cypher::Parameters {
 public:
  void name(std::string_view name) override {
    out_.append(" ").append(name).append("=");
    follows_value_ = false;
  }

  void integer(std::int64_t value) override {
    const fmt::format_int digits(value);
    next().append(digits.data(), digits.size());
  }

  void text(std::string_view value) override {
    next().push_back('"');
    for (const char byte : value) {
      if (byte == '\0') throw ContentRefused("FalkorDB cannot hold text with a NUL character");
      if (byte == '"' || byte == '\\') out_.push_back('\\');
      out_.push_back(byte);
    }
    out_.push_back('"');
  }

  void null() override { next() += "null"; }
  void begin_list(std::size_t) override { open('['); }
  void end_list() override { close(']'); }
  void begin_map(std::size_t) override { open('{'); }
  void end_map() override { close('}'); }

  void key(std::string_view name) override {
    next().append(quote(name)).push_back(':');
    follows_value_ = false;
  }

  void value(std::string_view packed) override {
    ByteReader in(packed);
    read_value(in, value_);
    if (value_.kind != ValueKind::list) return scalar(value_);
    open('[');
    for (const Value& item : value_.items) {
      if (item.kind == ValueKind::null || item.kind == ValueKind::list) {
        throw ContentRefused("FalkorDB cannot hold a list with a null or a list in it");
      }
      scalar(item);
    }
    close(']');
  }

  std::string finish() override { return std::move(out_ += ' '); }

 private:
  std::string& next() {
    if (std::exchange(follows_value_, true)) out_.push_back(',');
    return out_;
  }

  void open(char bracket) {
    next().push_back(bracket);
    follows_value_ = false;
  }

  void close(char bracket) {
    out_.push_back(bracket);
    follows_value_ = true;
  }

  void scalar(const Value& value) {
    if (value.kind == ValueKind::text || value.kind == ValueKind::time) return text(value.text);
    put_json_value(next(), value);
  }

  std::string out_ = "CYPHER";
  bool follows_value_ = false;
  Value value_;
};

std::unique_ptr<cypher::Parameters> new_parameters() {
  return std::make_unique<TextParameters>();
}

}  // namespace

constinit const cypher::Dialect dialect = {
    .server = "FalkorDB",
    // An index has room for 512 bytes of a property's name and its own prefix.
    .name_bytes = 490,
    .refused_in_names = std::string_view("`\0", 2),
    .quote = quote,
    .new_parameters = new_parameters,
    .skips_equal_numbers = true,
    .garbles_joint_removals = true,
    .index_term = index_term,
};

}  // namespace reknit::falkordb
