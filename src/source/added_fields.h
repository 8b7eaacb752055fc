#pragma once

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/record.h"

// Fields that a connector gives its records beside their own.
namespace reknit {

// An object that is built field by field. Names and text are the caller's, and must outlive it.
class AddedFields {
 public:
  const Node& root() const { return nodes_.front(); }

  void clear();
  void add(std::string_view name, const Node& value);
  // Keeps a copy of the scalar's text.
  void add_copy(std::string_view name, Node scalar);
  void add_integer(std::string_view name, std::int64_t value);

 private:
  std::vector<Node> nodes_ = std::vector<Node>(1, {.kind = NodeKind::object});
  std::deque<std::string> texts_;
};

// The fields of all the objects as one, which lasts as long as they and the room do. Of a name that
// is in several, the first object's counts.
const Node* merge_fields(std::initializer_list<const Node*> objects, std::vector<Node>& room);

}  // namespace reknit
