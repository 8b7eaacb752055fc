#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "core/schema.h"
#include "ledger/store/store.h"

namespace reknit {

// Vertices that `delete` took out of the graph although records still name them. They and their
// edges keep their claims. Only explicit deletes add to the set, so it is held in memory.
class HiddenVertices {
 public:
  explicit HiddenVertices(const Store& store);

  bool empty() const { return vertices_.empty(); }
  // An edge is hidden with either end.
  bool hides(const Schema& schema, std::string_view element) const;

  void add(std::string_view vertex) { vertices_.emplace(vertex); }
  void erase(std::string_view vertex);

 private:
  std::set<std::string, std::less<>> vertices_;
};

}  // namespace reknit
