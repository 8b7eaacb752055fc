#include "ledger/hidden.h"

#include "core/element.h"

namespace reknit {

HiddenVertices::HiddenVertices(const Store& store) {
  Cursor cursor = store.cursor(Table::hidden);
  for (cursor.seek({}); cursor.valid(); cursor.next()) add(cursor.key());
}

bool HiddenVertices::hides(const Schema& schema, std::string_view element) const {
  if (empty()) return false;
  if (!is_edge(element)) return vertices_.contains(element);
  const EdgeEnds ends = ends_of(schema, element);
  return vertices_.contains(ends.source) || vertices_.contains(ends.target);
}

void HiddenVertices::erase(std::string_view vertex) {
  const auto found = vertices_.find(vertex);
  if (found != vertices_.end()) vertices_.erase(found);
}

}  // namespace reknit
