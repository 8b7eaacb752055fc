#include "source/added_fields.h"

#include <algorithm>

namespace reknit {

void AddedFields::clear() {
  nodes_.resize(1);
  nodes_.front().size = 1;
  texts_.clear();
}

void AddedFields::add(std::string_view name, const Node& value) {
  nodes_.insert(nodes_.end(), &value, value.next())->name = name;
  nodes_.front().size = nodes_.size();
}

void AddedFields::add_copy(std::string_view name, Node scalar) {
  scalar.text = texts_.emplace_back(scalar.text);
  add(name, scalar);
}

void AddedFields::add_integer(std::string_view name, std::int64_t value) {
  add(name, {.kind = NodeKind::integer, .integer = value});
}

const Node* merge_fields(std::initializer_list<const Node*> objects, std::vector<Node>& room) {
  const auto is_empty = [](const Node* object) { return object->size == 1; };
  if (std::all_of(objects.begin() + 1, objects.end(), is_empty)) return *objects.begin();
  room.assign(1, {.kind = NodeKind::object});
  for (const auto* object = objects.begin(); object != objects.end(); ++object) {
    const Node* const end = (*object)->next();
    for (const Node* field = (*object)->first_child(); field != end; field = field->next()) {
      const bool is_taken = std::any_of(objects.begin(), object, [&](const Node* earlier) {
        return child_named(*earlier, field->name) != nullptr;
      });
      if (!is_taken) room.insert(room.end(), field, field->next());
    }
  }
  room.front().size = room.size();
  return room.data();
}

}  // namespace reknit
