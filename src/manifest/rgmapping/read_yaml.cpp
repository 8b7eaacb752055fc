#include <map>

#include "manifest/fields.h"
#include "manifest/rgmapping/table_graph.h"

namespace reknit::manifest::rgmapping {
namespace {

// As in SQL, a schema may stand before the table's name.
void split_schema(ElementTable& element) {
  std::string& name = element.table.text;
  const std::size_t dot = name.find('.');
  if (dot == 0 || dot == std::string::npos || dot + 1 == name.size()) return;
  element.schema = {name.substr(0, dot), element.table.where};
  name.erase(0, dot + 1);
}

class YamlReader {
 public:
  explicit YamlReader(Problems& problems) : problems_(problems) {}

  TableGraph read(const YamlNode& root) {
    Fields fields(&root, Place::rgmapping, "graph vertexMappings edgeMappings loadingConfig",
                  problems_);
    fields.require("graph vertexMappings");
    graph_.name = fields.name("graph");

    Fields vertices(fields.find("vertexMappings"), Place::vertex_mappings, "vertex_types",
                    problems_);
    vertices.require("vertex_types");
    for (const YamlNode* node : limited(vertices, "vertex_types")) read_vertex(node);
    has_all_vertices_ = has_all_vertices_ && vertices.is_sound();
    Fields edges(fields.find("edgeMappings"), Place::edge_mappings, "edge_types", problems_);
    for (const YamlNode* node : limited(edges, "edge_types")) read_edge(node);
    for_each_element(graph_, split_schema);
    return std::move(graph_);
  }

 private:
  std::vector<const YamlNode*> limited(Fields& fields, std::string_view key) {
    std::vector<const YamlNode*> nodes = fields.list(key);
    problems_.limit(nodes.size(), "entries in one list", fields.where(key));
    return nodes;
  }

  Name read_column(Fields& mapping) {
    mapping.require("dataField");
    Fields field(mapping.find("dataField"), Place::data_field, "name columnFamily", problems_);
    field.require("name");
    return field.name("name");
  }

  std::vector<MappedColumn> read_properties(Fields& element, std::string_view key) {
    std::vector<MappedColumn> properties;
    for (const YamlNode* node : limited(element, key)) {
      Fields fields(node, Place::column_mapping, "property dataField", problems_);
      fields.require("property");
      const MappedColumn mapped{fields.name("property"), read_column(fields)};
      if (mapped.property && mapped.column) properties.push_back(mapped);
    }
    return properties;
  }

  void read_vertex(const YamlNode* node) {
    Fields fields(node, Place::mapped_vertex, "type_name dataSourceName idFieldName mappings",
                  problems_);
    fields.require("type_name dataSourceName idFieldName");
    ElementTable vertex{.label = fields.name("type_name"),
                        .table = fields.name("dataSourceName"),
                        .key = fields.names("idFieldName"),
                        .properties = read_properties(fields, "mappings")};
    if (!vertex.label || !vertex.table || !fields.is_sound()) {
      has_all_vertices_ = false;
      return;
    }
    places_.emplace(vertex.label.text, graph_.vertices.size());
    graph_.vertices.push_back(std::move(vertex));
  }

  std::optional<End> read_end(const Name& type, Fields& edge, std::string_view key) {
    End end{.where = edge.where(key)};
    bool is_sound = true;
    for (const YamlNode* node : limited(edge, key)) {
      Fields fields(node, Place::column_mapping, "dataField", problems_);
      is_sound = end.columns.emplace_back(read_column(fields)) && is_sound;
    }
    const auto place = places_.find(type.text);
    if (type && place == places_.end() && has_all_vertices_) {
      std::vector<std::string> labels;
      labels.reserve(places_.size());
      for (const auto& known : places_) labels.push_back(known.first);
      problems_.unknown(type, "vertex type", labels);
    }
    if (place == places_.end() || !is_sound) return std::nullopt;
    end.vertex = place->second;
    return end;
  }

  void read_edge(const YamlNode* node) {
    Fields fields(node, Place::mapped_edge,
                  "type_pair dataSourceName sourceVertexMappings destinationVertexMappings "
                  "dataFieldMappings",
                  problems_);
    fields.require("type_pair dataSourceName sourceVertexMappings destinationVertexMappings");
    Fields pair(fields.find("type_pair"), Place::type_pair,
                "edge source_vertex destination_vertex undirected", problems_);
    pair.require("edge source_vertex destination_vertex");
    pair.flag("undirected", false);  // A row is one edge either way.
    const ElementTable edge{.label = pair.name("edge"),
                            .table = fields.name("dataSourceName"),
                            .properties = read_properties(fields, "dataFieldMappings")};
    const auto source = read_end(pair.name("source_vertex"), fields, "sourceVertexMappings");
    const auto target =
        read_end(pair.name("destination_vertex"), fields, "destinationVertexMappings");
    if (edge.label && edge.table && source && target && fields.is_sound())
      graph_.edges.push_back({edge, *source, *target});
  }

  Problems& problems_;
  TableGraph graph_;
  std::map<std::string, std::size_t> places_;  // Of the vertex types.
  bool has_all_vertices_ = true;
};

}  // namespace

bool is_rgmapping(const YamlNode& root) {
  return root.find("vertexMappings") != nullptr || root.find("edgeMappings") != nullptr ||
         root.find("loadingConfig") != nullptr;
}

TableGraph read_yaml(const YamlNode& root, Problems& problems) {
  return YamlReader(problems).read(root);
}

}  // namespace reknit::manifest::rgmapping
