#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "infer/survey.h"

// Decides what each table becomes in the graph, and under which names.
namespace reknit::infer {

struct DesignedProperty {
  std::string name;
  std::size_t column = 0;
};

struct DesignedEdge {
  std::size_t source = 0;  // Tables of the survey.
  std::size_t target = 0;
  std::string relation;
};

// One for each table of the survey, in its order.
struct Design {
  std::string resource;
  std::string vertex;  // Empty for a link table, whose rows are edges.
  // Those of its vertex, or of a link table's edge.
  std::vector<DesignedProperty> properties;
  // Of those, the vertex's key, or what tells apart edges between the same ends.
  std::vector<std::string> identity;
  // One for each reference. A link table has one in all, from its first reference to its second.
  std::vector<DesignedEdge> edges;

  bool is_link() const { return vertex.empty(); }
};

// It may swap the two references of a link table.
std::vector<Design> design_graph(Survey& survey);

}  // namespace reknit::infer
