#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/problems.h"
#include "manifest/yaml.h"

// An RGMapping as it is written, in the same terms for YAML, JSON and SQL.
namespace reknit::manifest::rgmapping {

using Names = std::vector<Name>;

struct MappedColumn {
  Name property;
  Name column;
};

// The rows of a table, as vertices or as edges.
struct ElementTable {
  Name label;
  Name schema;  // Empty for the default one.
  Name table;
  Names key;  // Empty if it is left to the table's primary key.
  std::vector<MappedColumn> properties;
  std::optional<Position> all_columns;  // Where it asks for every column but those in `except`.
  Names except;
};

struct End {
  Position where;
  std::size_t vertex = 0;  // Among the graph's.
  Names columns;
  Names referenced;  // The vertex's column for each, if the mapping says.
};

struct EdgeTable : ElementTable {
  End source;
  End target;
};

struct TableGraph {
  std::string path;
  Name name;
  std::vector<ElementTable> vertices;
  std::vector<EdgeTable> edges;
};

// Calls visit(element) for each vertex table and then each edge table.
template <typename Graph, typename Visit>
void for_each_element(Graph& graph, const Visit& visit) {
  for (auto& vertex : graph.vertices) visit(vertex);
  for (auto& edge : graph.edges) visit(edge);
}

// Two names of tables or columns are the same if they fold alike.
std::string folded(std::string_view name);
// Null if none is the same.
const Name* find_name(const Names& names, std::string_view name);
// Every column that it names, in its key, its properties and its ends.
Names columns_of(const ElementTable& element);
Names columns_of(const EdgeTable& edge);

bool is_sql(std::string_view text, std::string_view path);
bool is_rgmapping(const YamlNode& root);
// These leave out what they report as wrong.
TableGraph read_sql(std::string_view text, Problems& problems);
TableGraph read_yaml(const YamlNode& root, Problems& problems);

// Gives each table and column its first spelling, and each end's columns the order of the key
// that they refer to. Leaves out the edges that it reports as wrong.
void align(TableGraph& graph, Problems& problems);

}  // namespace reknit::manifest::rgmapping
