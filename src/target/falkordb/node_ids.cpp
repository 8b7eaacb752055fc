#include "target/falkordb/node_ids.h"

#include <algorithm>
#include <limits>

#include "core/element.h"
#include "core/hash.h"

namespace reknit::falkordb {
namespace {

constexpr std::uint32_t no_node = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t slots_per_node = 2;

}  // namespace

NodeIds::NodeIds(std::size_t most_bytes)
    : free_bytes_(std::min<std::size_t>(most_bytes, no_node)) {}

void NodeIds::add(VertexTypeId type, std::string_view key) {
  const std::size_t bytes =
      element_prefix_size + key.size() + (1 + slots_per_node) * sizeof(std::uint32_t);
  if (bytes > free_bytes_) {
    free_bytes_ = 0;
    return;
  }
  free_bytes_ -= bytes;
  begin_element(elements_, type);
  starts_.push_back(static_cast<std::uint32_t>(elements_.append(key).size()));
}

std::optional<std::uint64_t> NodeIds::find(VertexTypeId type, std::string_view key) {
  if (slots_.empty()) build_slots();
  sought_.clear();
  begin_element(sought_, type);
  sought_.append(key);
  for (std::size_t slot = hash_of(sought_) % slots_.size(); slots_[slot] != no_node;
       slot = (slot + 1) % slots_.size()) {
    if (element(slots_[slot]) == sought_) return slots_[slot];
  }
  return std::nullopt;
}

std::string_view NodeIds::element(std::size_t id) const {
  return std::string_view(elements_).substr(starts_[id], starts_[id + 1] - starts_[id]);
}

void NodeIds::build_slots() {
  slots_.assign(starts_.size() * slots_per_node, no_node);
  for (std::uint32_t id = 0; id + 1 < starts_.size(); ++id) {
    std::size_t slot = hash_of(element(id)) % slots_.size();
    while (slots_[slot] != no_node) slot = (slot + 1) % slots_.size();
    slots_[slot] = id;
  }
}

}  // namespace reknit::falkordb
