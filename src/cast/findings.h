#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cast/pipeline.h"
#include "core/claim.h"
#include "core/record.h"

namespace reknit {

// A place in a record: the root, an element under a key, or a role. Locations are numbered in the
// order of a depth-first walk, so all that lies below one is a range of numbers.
struct Location {
  std::uint32_t parent = 0;
  std::uint32_t depth = 0;
  std::uint32_t end = 0;         // The first location that is not below this one.
  std::uint32_t list_begin = 0;  // The range of this element and the others of its list.
  std::uint32_t list_end = 0;
  std::uint32_t first_vertex = 0;  // The first vertex found at or below it.
  std::string_view name;           // The key or role that leads here.
  std::uint32_t index = 0;
  bool is_role = false;
  bool feeds_edges = false;  // Edges may take properties from its view.
  const Node* object = nullptr;
  std::uint32_t overlays_begin = 0;  // What its transforms wrote.
  std::uint32_t overlays_end = 0;
};

struct FoundVertex {
  const VertexProgram* program = nullptr;
  std::uint32_t location = 0;
  std::uint32_t first_node = 0;  // Its nodes, one for each property of its type.
  std::size_t offset = 0;        // Its element and then its packed properties.
  std::uint32_t element_size = 0;
  std::uint32_t properties_size = 0;
  ClaimFlags flags = 0;
  bool is_keyless = false;  // Its element is only a stand-in.
  bool is_end = false;      // Some edge has said what it asks of it.
};

inline bool is_empty(const Node* node) {
  return node == nullptr || (node->kind == NodeKind::text && node->text.empty());
}

// The vertices found so far in one record.
struct Findings {
  std::vector<Location> locations;
  std::vector<FoundVertex> vertices;
  std::vector<const Node*> nodes;
  std::vector<Overlay> overlays;
  std::string bytes;

  View view(std::uint32_t location) const {
    const Location& place = locations[location];
    return {place.object,
            {overlays.data() + place.overlays_begin, overlays.data() + place.overlays_end}};
  }
  std::string_view element(const FoundVertex& vertex) const {
    return {bytes.data() + vertex.offset, vertex.element_size};
  }
  std::string_view properties(const FoundVertex& vertex) const {
    return {bytes.data() + vertex.offset + vertex.element_size, vertex.properties_size};
  }
  const Node* node(const FoundVertex& vertex, PropertyId property) const {
    return nodes[vertex.first_node + index_of(property)];
  }

  void clear() {
    locations.clear();
    vertices.clear();
    nodes.clear();
    overlays.clear();
    bytes.clear();
  }
};

}  // namespace reknit
