#include "target/neo4j/dialect.h"

#include "target/neo4j/packstream.h"
#include "target/target.h"

namespace reknit::neo4j {
namespace {

std::string quote(std::string_view name) {
  std::string quoted = "`";
  for (const char letter : name) {
    // Neo4j expands Unicode escapes before it looks for backticks, but only once.
    if (letter == '\\') {
      quoted += "\\u005C";
    } else {
      quoted.append(letter == '`' ? 2 : 1, letter);
    }
  }
  return quoted + "`";
}

class PackedParameters final : public cypher::Parameters {
 public:
  void name(std::string_view name) override {
    ++count_;
    out_.text(name);
  }
  void integer(std::int64_t value) override { out_.integer(value); }
  void text(std::string_view value) override { out_.text(value); }
  void null() override { out_.null(); }
  void begin_list(std::size_t size) override { out_.list(size); }
  void end_list() override {}
  void begin_map(std::size_t size) override { out_.map(size); }
  void key(std::string_view name) override { out_.text(name); }
  void end_map() override {}

  void value(std::string_view packed) override {
    ByteReader in(packed);
    read_value(in, value_);
    if (value_.kind == ValueKind::list) {
      // Neo4j would refuse most mixtures, but turn integers into reals without a word.
      for (const Value& item : value_.items) {
        if (item.kind != value_.items.front().kind) {
          throw ContentRefused("Neo4j cannot hold a list of mixed types");
        }
      }
    }
    out_.value(value_);
  }

  std::string finish() override {
    std::string header;
    Packer(header).map(count_);
    return std::move(entries_.insert(0, header));
  }

 private:
  std::string entries_;
  Packer out_{entries_};
  std::size_t count_ = 0;
  Value value_;
};

std::unique_ptr<cypher::Parameters> new_parameters() {
  return std::make_unique<PackedParameters>();
}

}  // namespace

constinit const cypher::Dialect dialect = {
    .server = "Neo4j",
    .name_bytes = 16'383,
    .refused_in_names = std::string_view("\0", 1),
    .quote = quote,
    .new_parameters = new_parameters,
    .has_transactions = true,
    .takes_index_hints = true,
    .has_time_types = true,
};

}  // namespace reknit::neo4j
