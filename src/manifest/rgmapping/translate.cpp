#include "manifest/rgmapping/translate.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "manifest/stages.h"

namespace reknit::manifest::rgmapping {
namespace {

using Nodes = std::vector<const YamlNode*>;
using Entries = std::vector<std::pair<std::string, const YamlNode*>>;

bool has_column(const Names& columns, const Name& column) {
  return find_name(columns, column.text) != nullptr;
}

bool is_same_set(const Names& left, const Names& right) {
  return left.size() == right.size() &&
         std::all_of(left.begin(), left.end(),
                     [&](const Name& column) { return has_column(right, column); });
}

// The property that stores a column. If the mapping has none, one is added under the column's name.
Name property_for(const Name& column, std::vector<MappedColumn>& properties) {
  Names taken;
  for (const MappedColumn& mapped : properties) {
    if (folded(mapped.column.text) == folded(column.text)) return mapped.property;
    taken.push_back(mapped.property);
  }
  Name property = column;
  while (has_column(taken, property)) property.text += '_';
  return properties.emplace_back(MappedColumn{property, column}).property;
}

// A key must be the same from every source, so with no type of its own it is text.
PropertyType type_as_key(PropertyType type, bool is_of_vertex) {
  using enum PropertyType;
  return type == untyped || type == list || (type == real && is_of_vertex) ? text : type;
}

// A vertex type or an edge type.
struct MappedType {
  const ElementTable* element = nullptr;
  std::vector<MappedColumn> properties;
  Names identity;  // Among those.
};

// A table, with all that its rows give.
struct MappedTable {
  const ElementTable* first = nullptr;
  std::vector<std::size_t> vertices;
  std::vector<std::size_t> edges;
  Names key;  // Empty if only its content tells one row from another.
};

class Translator {
 public:
  Translator(const Choices& choices, Problems& problems)
      : choices_(choices), graph_(choices.graph()), problems_(problems) {}

  ManifestDocument translate() {
    gather_tables();
    for (const ElementTable& vertex : graph_.vertices) {
      MappedType& type = vertices_.emplace_back(MappedType{&vertex, vertex.properties});
      for (const Name& column : vertex.key)
        type.identity.push_back(property_for(column, type.properties));
    }
    for (const EdgeTable& edge : graph_.edges) edges_.push_back(edge_type_of(edge));

    Draft draft = read_draft(*manifest(), graph_.path, problems_);
    add_foreign_keys(draft);
    return document_of(draft, problems_);
  }

 private:
  MappedTable& table_of(const ElementTable& element) {
    const auto [place, is_new] = places_.emplace(element.table.text, tables_.size());
    return is_new ? tables_.emplace_back(MappedTable{&element}) : tables_[place->second];
  }

  void gather_tables() {
    for (std::size_t at = 0; at < graph_.vertices.size(); ++at)
      table_of(graph_.vertices[at]).vertices.push_back(at);
    for (std::size_t at = 0; at < graph_.edges.size(); ++at)
      table_of(graph_.edges[at]).edges.push_back(at);
    for (MappedTable& table : tables_) table.key = key_of(table);
  }

  Names key_of(const MappedTable& table) const {
    // Of two vertex types with different keys, either may repeat from row to row.
    const auto has_first_key = [&](std::size_t vertex) {
      return is_same_set(graph_.vertices[vertex].key, table.first->key);
    };
    const auto& vertices = table.vertices;
    if (!vertices.empty() && std::all_of(vertices.begin(), vertices.end(), has_first_key))
      return table.first->key;
    Names key = choices_.primary_key(table.first->table);
    for (const std::size_t edge : table.edges) {
      if (key.empty()) key = graph_.edges[edge].key;
    }
    return key;
  }

  // Each row is one edge, so what tells rows apart, and is not an end, tells edges apart.
  MappedType edge_type_of(const EdgeTable& edge) {
    const MappedTable& table = table_of(edge);
    Names key = edge.key.empty() ? table.key : edge.key;
    if (key.empty()) {
      const auto add = [&](const Names& more) { key.insert(key.end(), more.begin(), more.end()); };
      for (const std::size_t vertex : table.vertices) add(columns_of(graph_.vertices[vertex]));
      for (const std::size_t other : table.edges) add(columns_of(graph_.edges[other]));
    }
    MappedType type{&edge, edge.properties};
    for (const Name& column : key) {
      if (has_column(edge.source.columns, column) || has_column(edge.target.columns, column))
        continue;
      type.identity.push_back(property_for(column, type.properties));
    }
    return type;
  }

  const YamlNode* scalar(const Name& name) {
    return &nodes_.emplace_back(YamlNode{
        .kind = YamlNode::Kind::scalar, .where = name.where, .text = name.text, .is_quoted = true});
  }

  const YamlNode* word(std::string_view text) { return scalar({std::string(text), where_}); }

  const YamlNode* list(Nodes items) {
    return &nodes_.emplace_back(
        YamlNode{.kind = YamlNode::Kind::list, .where = where_, .items = std::move(items)});
  }

  const YamlNode* list_of(const Names& names) {
    Nodes items;
    for (const Name& name : names) items.push_back(scalar(name));
    return list(std::move(items));
  }

  const YamlNode* mapping(const Entries& entries) {
    YamlNode node{.kind = YamlNode::Kind::mapping, .where = where_};
    for (const auto& [key, value] : entries)
      node.entries.push_back({scalar({key, value->where}), value});
    return &nodes_.emplace_back(std::move(node));
  }

  const YamlNode* properties_of(const MappedType& type, bool is_vertex) {
    std::set<std::string> identity;
    for (const Name& property : type.identity) identity.insert(property.text);
    Nodes properties;
    for (const auto& [property, column] : type.properties) {
      PropertyType known =
          choices_.type_of(type.element->table, column).value_or(PropertyType::untyped);
      if (identity.contains(property.text)) known = type_as_key(known, is_vertex);
      // With no type, a list keeps its items as they come.
      const bool is_typed = known != PropertyType::untyped && known != PropertyType::list;
      properties.push_back(
          is_typed ? mapping({{"name", scalar(property)}, {"type", word(type_name(known))}})
                   : scalar(property));
    }
    return list(std::move(properties));
  }

  const YamlNode* label_of(const End& end) { return word(graph_.vertices[end.vertex].label.text); }

  const YamlNode* schema() {
    Nodes vertices;
    for (const MappedType& type : vertices_) {
      where_ = type.element->label.where;
      vertices.push_back(mapping({{"name", scalar(type.element->label)},
                                  {"properties", properties_of(type, true)},
                                  {"identity", list_of(type.identity)}}));
    }
    Nodes edges;
    for (std::size_t at = 0; at < edges_.size(); ++at) {
      const EdgeTable& edge = graph_.edges[at];
      where_ = edge.label.where;
      edges.push_back(mapping({{"source", label_of(edge.source)},
                               {"target", label_of(edge.target)},
                               {"relation", scalar(edge.label)},
                               {"properties", properties_of(edges_[at], false)}}));
    }
    const YamlNode* graph = mapping({{"vertex_config", mapping({{"vertices", list(vertices)}})},
                                     {"edge_config", mapping({{"edges", list(edges)}})}});
    return mapping({{"metadata", mapping({{"name", scalar(graph_.name)}})}, {"graph", graph}});
  }

  const YamlNode* vertex_step(const MappedType& type, const std::vector<MappedColumn>& from,
                              const std::string& role, bool is_lookup) {
    Entries fields;
    for (const auto& [property, column] : from) fields.emplace_back(property.text, scalar(column));
    return mapping({{"vertex", word(type.element->label.text)},
                    {"from", mapping(fields)},
                    {"role", word(role)},
                    {"extraction_scope", word("mapped_only")},
                    {"lookup_only", word(is_lookup ? "true" : "false")}});
  }

  static std::string own_role(const MappedType& type) { return "own " + type.element->label.text; }

  // The role of the vertex at an end: one of the row's own, or else one that a new step looks up.
  std::string role_of(const End& end, const MappedTable& table, const std::string& taken,
                      Nodes& steps) {
    const MappedType& type = vertices_[end.vertex];
    const Names& key = type.element->key;
    if (type.element->table.text == table.first->table.text && own_role(type) != taken &&
        texts_of(end.columns) == texts_of(key)) {
      return own_role(type);
    }
    if (key.size() != end.columns.size()) {
      problems_.fail(end.where,
                     fmt::format("these columns are not as many as the key of {} has",
                                 type.element->label.text),
                     "give one for each of the key's, and state that with KEY (columns)");
    }
    std::vector<MappedColumn> from;
    from.reserve(key.size());
    for (std::size_t at = 0; at < key.size(); ++at)
      from.push_back({type.identity[at], end.columns[at]});
    std::string role = fmt::format("end {}", steps.size());
    steps.push_back(vertex_step(type, from, role, true));
    return role;
  }

  const YamlNode* resource(const MappedTable& table) {
    Nodes steps;
    for (const std::size_t vertex : table.vertices) {
      const MappedType& type = vertices_[vertex];
      where_ = type.element->label.where;
      steps.push_back(vertex_step(type, type.properties, own_role(type), false));
    }
    for (const std::size_t at : table.edges) {
      const EdgeTable& edge = graph_.edges[at];
      where_ = edge.label.where;
      const std::string source = role_of(edge.source, table, {}, steps);
      const std::string target = role_of(edge.target, table, source, steps);
      steps.push_back(mapping({{"source_role", word(source)},
                               {"target_role", word(target)},
                               {"relation", scalar(edge.label)}}));
    }
    where_ = table.first->table.where;
    return mapping(
        {{"name", scalar(table.first->table)},
         {"sync", mapping({{"key", table.key.empty() ? word("all") : list_of(table.key)}})},
         {"infer_edges", word("false")},
         {"pipeline", list(std::move(steps))}});
  }

  const YamlNode* connector(const ElementTable& element) {
    const YamlNode* name = scalar(element.table);
    Entries entries = {{"name", name}, {"resource_name", name}, {"table_name", name}};
    if (element.schema) entries.emplace_back("schema_name", scalar(element.schema));
    return mapping(entries);
  }

  const YamlNode* manifest() {
    Nodes resources;
    Nodes connectors;
    for (const MappedTable& table : tables_) {
      resources.push_back(resource(table));
      connectors.push_back(connector(*table.first));
    }
    return mapping({{"schema", schema()},
                    {"ingestion_model", mapping({{"resources", list(resources)}})},
                    {"bindings", mapping({{"connectors", list(connectors)}})}});
  }

  // What a manifest cannot say: an end is a foreign key, an edge's property is one column whatever
  // its ends call theirs, and any property can tell edges apart, even one named "source".
  void add_foreign_keys(Draft& draft) {
    for (std::size_t at = 0; at < edges_.size(); ++at) {
      for (const Name& property : edges_[at].identity)
        add_key(draft.stored_schema.edges[at], property, problems_);
    }
    for (DraftResource& resource : draft.resources) {
      for (DraftVertexStep& vertex : resource.vertices)
        vertex.step.is_foreign_key = vertex.step.lookup_only;
      for (DraftEdgeStep& edge : resource.edges) {
        for (const auto& [property, column] : edges_[edge.type].properties)
          edge.step.from.emplace_back(property.text, column.text);
      }
    }
  }

  const Choices& choices_;
  const TableGraph& graph_;
  Problems& problems_;
  std::vector<MappedTable> tables_;
  std::map<std::string, std::size_t> places_;
  std::vector<MappedType> vertices_;  // One for each of the graph's, as are the edges.
  std::vector<MappedType> edges_;
  std::deque<YamlNode> nodes_;
  Position where_;  // Of what is being written.
};

}  // namespace

ManifestDocument translate(const Choices& choices, Problems& problems) {
  return Translator(choices, problems).translate();
}

}  // namespace reknit::manifest::rgmapping
