#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/record.h"

// The parts of a mapping that compute: constants, filters, transforms and derived keys.
namespace reknit {

// A constant of the manifest, in the form of a record's values. Copies share it.
class Literal {
 public:
  struct Storage {
    std::vector<Node> nodes;
    std::deque<std::string> texts;
  };

  Literal() = default;
  explicit Literal(std::shared_ptr<const Storage> storage) : storage_(std::move(storage)) {}

  const Node& node() const { return storage_ ? storage_->nodes.front() : null_node; }

  static constexpr Node null_node{};

 private:
  std::shared_ptr<const Storage> storage_;
};

struct Filter {
  enum class Operator : std::uint8_t {
    all,
    any,
    negation,
    implication,
    equal,
    unequal,
    greater,
    at_least,
    less,
    at_most,
    in,
    any_in,
    is_null,
    is_not_null,
  };

  Operator op = Operator::all;
  std::string field;
  Literal value;
  std::vector<Filter> parts;
};

// Pairs of names, such as an old one and a new one.
using NamePairs = std::vector<std::pair<std::string, std::string>>;

struct Transform {
  enum class Kind : std::uint8_t {
    rename,  // Each group moves one input to one output.
    call,
    call_on_view,
    call_on_keys,
  };
  // One call. A result that is a list is spread over several outputs.
  struct Group {
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
  };

  Kind kind = Kind::call;
  std::string module;
  std::string function;  // With none, the inputs pass as they are.
  Literal params;
  std::vector<Group> groups;
  std::string dress_key;          // The field that gets the input's name, if any.
  std::vector<std::string> keys;  // For `call_on_keys`: the names to change, or those to spare.
  bool spares_keys = true;
  std::optional<Filter> when;
};

// Where a vertex's key comes from, if not from the record's fields as they are.
struct KeyRule {
  enum class Kind : std::uint8_t { fields, hashed, assigned, blank };
  struct Branch {
    std::string id;  // Hashed with the fields, unless it is empty.
    std::vector<std::string> fields;
    std::vector<std::string> required;
  };

  Kind kind = Kind::fields;
  std::vector<Branch> branches;  // The first that has all of its required fields is hashed.
};

// The property that holds a key which a rule makes.
inline constexpr std::string_view made_key_name = "id";

}  // namespace reknit
