#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/schema.h"

namespace reknit::falkordb {

// The ids of a new graph's nodes, which FalkorDB numbers from 0 in the order that they come.
class NodeIds {
 public:
  explicit NodeIds(std::size_t most_bytes);

  // Notes the next node. From the first that does not fit, none will be found.
  void add(VertexTypeId type, std::string_view key);
  // Nor will those that are added after a call of this.
  std::optional<std::uint64_t> find(VertexTypeId type, std::string_view key);

 private:
  std::string_view element(std::size_t id) const;
  void build_slots();

  std::size_t free_bytes_;
  std::string elements_;                     // End to end.
  std::vector<std::uint32_t> starts_ = {0};  // Of each element, and of the one to come.
  std::vector<std::uint32_t> slots_;         // A hash table of ids, half empty.
  std::string sought_;
};

}  // namespace reknit::falkordb
