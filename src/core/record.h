#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace reknit {

enum class NodeKind : std::uint8_t {
  null,  // Also an empty cell, and any spelling in `null_values`.
  boolean,
  integer,
  real,
  huge_number,  // A number that neither `integer` nor `real` holds; it is in `text`.
  text,
  list,
  object,
  row,  // An object of scalars in which no name repeats.
};

// What a database knows of a value beyond its kind.
enum class NodeForm : std::uint8_t {
  plain,
  time,       // Text from a column of dates or times.
  decimal,    // A real from an exact number, whose digits are in `text`.
  json,       // From a column of JSON, with the database's own spelling in `text`.
  encoded,    // Text from a change event, which may be base64.
  unchanged,  // A null in the place of a value that a change event left out.
};

// One value of a record, as its source gave it. A record is an array of nodes in which each list
// or object is followed by its content. Text is valid UTF-8 and belongs to the source.
struct Node {
  NodeKind kind = NodeKind::null;
  NodeForm form = NodeForm::plain;
  std::uint32_t size = 1;  // This node and all below it.
  std::string_view name;   // Its name in the object above.
  std::string_view text;
  union {
    std::int64_t integer = 0;  // Also a boolean, as 0 or 1.
    double real;
  };

  bool has_fields() const { return kind == NodeKind::object || kind == NodeKind::row; }
  const Node* first_child() const { return this + 1; }
  // The node after all that this one holds: its next sibling, and the end of its children.
  const Node* next() const { return this + size; }
};

// Of a name that repeats, the last counts, as in most JSON readers.
inline const Node* child_named(const Node& object, std::string_view name) {
  const Node* found = nullptr;
  for (const Node* child = object.first_child(); child != object.next(); child = child->next()) {
    if (child->name == name) found = child;
  }
  return found;
}

// In place of a decimal mark: nobody has said, and a point is no likelier than a comma.
inline constexpr char doubtful_decimal = '?';

struct Record {
  const Node* root = nullptr;  // Has fields.
  std::uint64_t line = 0;      // Where it starts in its file, from 1.
  char decimal = 0;            // The decimal mark of numbers in text, or 0 if nobody has said.
};

// How the records of a log differ from those of a file.
struct LogTraits {
  // Each is all of its owner from then on, so that it makes no difference where runs cut the log.
  bool replaces_earlier = false;
  // They follow those that an earlier run read from the same origin, whose rejects still stand.
  bool continues = false;
  bool is_events = false;  // Some may also remove their owners.
};

// Why a record is invalid. Only `value` may hold any of the record's values.
struct Rejection {
  std::string field;
  std::string reason;
  std::string value;
};

// The top-level fields that a mapping reads, by how much it matters that a file has them.
struct MappedFields {
  std::vector<std::string> keys;      // A file without one of these cannot be read.
  std::vector<std::string> expected;  // A file without one of these earns a warning.
  std::vector<std::string> optional;
};

}  // namespace reknit
