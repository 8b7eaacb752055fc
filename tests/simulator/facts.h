#pragma once

#include <compare>
#include <map>
#include <string>

#include "reknit/report.h"

// A graph in the one form in which the model, the target and the change feed are compared.
namespace reknit::simulator {

// A vertex is named as in `V0 4` or `V1 "k4"`.
struct Subject {
  std::string source;  // Or the vertex itself.
  std::string relation;
  std::string target;
  std::string identity;

  bool is_edge() const { return !relation.empty(); }
  bool touches(const std::string& vertex) const { return source == vertex || target == vertex; }
  std::string text() const;
  auto operator<=>(const Subject&) const = default;
};

using Properties = std::map<std::string, std::string>;  // The values are JSON.
using Facts = std::map<Subject, Properties>;

// One line for each element in which they differ.
std::string differences(const Facts& expected, const Facts& found);
Counts changes_between(const Facts& before, const Facts& after);
bool has_edge_at(const Facts& facts, const std::string& vertex);
bool has_ends_of(const Facts& facts, const Subject& edge);

}  // namespace reknit::simulator
