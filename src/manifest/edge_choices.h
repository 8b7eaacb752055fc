#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "manifest/draft.h"

// The edge types that one step can write from one vertex type to another.
namespace reknit::manifest {

struct EdgeChoices {
  struct Choice {
    std::size_t type = 0;  // These are places in DraftSchema::edges.
    std::optional<std::size_t> inverse;
  };

  std::vector<Choice> choices;
  std::optional<std::size_t> open;  // The template that stands for all other relations.
  std::string fallback;
};

// Whether the schema has an edge for the step between these types, as it must for a role's.
bool admits(const WrittenEdgeStep& step, const DraftEdgeType& edge);

// Makes the types that templates and inverses imply, and gives them the step's properties.
// There are no choices if it has reported a mistake.
EdgeChoices choose_edges(DraftSchema& schema, const WrittenEdgeStep& step, VertexTypeId source,
                         VertexTypeId target, Problems& problems);

// A record may name any relation of an open template, so each needs all of its properties.
void share_open_properties(DraftSchema& schema);

}  // namespace reknit::manifest
