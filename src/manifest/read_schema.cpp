#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "manifest/read_filter.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

void read_vertex_filter(Fields& fields, DraftVertexType& vertex, Problems& problems) {
  const YamlNode* filters = fields.find("filters");
  if (filters == nullptr || (filters->is_list() && filters->items.empty())) return;
  std::vector<Name> tested;
  vertex.filter = read_filter(*filters, tested, problems);
  vertex.filter_where = filters->where;
  for (const Name& field : tested) {
    if (!vertex.is_whole || vertex.type.find_property(field.text)) continue;
    problems.warn(field.where,
                  fmt::format("'{}' is not a property of {}, so the filter finds it null",
                              field.text, vertex.type.name),
                  suggest(field.text, property_names(vertex.type)));
  }
}

void read_vertex_type(const YamlNode* node, bool has_default_identity, DraftSchema& schema,
                      Problems& problems) {
  Fields fields(node, Place::vertex_type,
                "name properties identity hash_identity_properties identity_funnel assigned blank "
                "filters orphans update_strategy version_key secondary_identities on_ambiguous",
                problems);
  fields.require("name");
  const Name name = fields.name("name");
  VertexType type;
  type.name = name.text;
  std::vector<Name> default_identity;
  bool is_whole = true;
  for (const auto& [property, where] : read_properties(fields, true, problems)) {
    if (property.name.empty()) {
      is_whole = false;
      continue;
    }
    type.properties.push_back(property);
    if (property.name != sync_hash_name) default_identity.push_back({property.name, where});
  }
  KeyRule key_rule = read_key_rule(fields, type, problems);
  const bool is_made = key_rule.kind != KeyRule::Kind::fields;
  std::vector<Name> identity = is_made ? std::vector<Name>() : fields.names("identity");
  is_whole = is_whole && fields.is_sound();
  if (identity.empty() && is_whole && !is_made) {
    if (has_default_identity) identity = default_identity;
    if (identity.empty()) {
      fields.error(name.where, fmt::format("the vertex type '{}' has no identity", name.text),
                   "name the key's fields, as in 'identity: [id]'");
    }
  }
  for (const Name& field : identity) add_key(type, field, problems);
  is_whole = is_whole && !type.key.empty();

  type.keeps_orphans =
      fields.choice<bool>("orphans", {{"keep", true}, {"delete", false}}).value_or(false);
  DraftVertexType vertex{std::move(type), node, is_whole, std::move(key_rule)};
  read_secondary_identities(fields, vertex, problems);
  read_update_strategy(fields, vertex.type, problems);

  if (!name) {
    schema.has_all_vertices = false;
    return;
  }
  const auto [known, is_new] = schema.vertex_index.emplace(name.text, schema.vertices.size());
  if (is_new) {
    schema.vertices.push_back(std::move(vertex));
    read_vertex_filter(fields, schema.vertices.back(), problems);
    problems.limit(schema.vertices.size(), "vertex types", name.where);
  } else {
    problems.repeated(name, "the vertex type", schema.vertices[known->second].node->where);
    schema.vertices[known->second].is_whole = false;
  }
}

void read_edge_identity(Fields& fields, EdgeType& type, Problems& problems) {
  std::vector<const YamlNode*> words = fields.list("identities");
  if (!words.empty() && words.front()->is_list()) {
    if (words.size() > 1) {
      problems.warn(words[1]->where, "only the first of an edge's 'identities' counts",
                    "put all the fields that tell edges apart in the first");
    }
    words = words.front()->items;
  }
  for (const YamlNode* word : words) {
    const Name name = fields.name_in("identities", *word);
    if (name && name.text != "source" && name.text != "target") add_key(type, name, problems);
  }
}

void read_edge_type(const YamlNode* node, DraftSchema& schema, Problems& problems) {
  Fields fields(node, Place::edge_type,
                "source target relation properties identities directed on_missing_endpoint id "
                "revision on_conflict",
                problems);
  fields.require("source target");
  const auto source = schema.resolve(fields.name("source"), problems);
  const auto target = schema.resolve(fields.name("target"), problems);
  const Name relation = fields.name("relation");
  const bool is_named = source && target && (relation || fields.is_sound());
  DraftEdgeType edge{.where = fields.where(), .is_template = !relation};
  edge.type.name = relation ? relation.text : default_relation;
  for (const DraftProperty& declared : read_properties(fields, false, problems)) {
    edge.type.properties.push_back(declared.property);
  }
  read_edge_identity(fields, edge.type, problems);
  read_edge_id(fields, schema, edge.type, problems);
  edge.declared_properties = edge.type.properties.size();
  edge.is_whole = fields.is_sound();
  edge.on_missing_endpoint = read_endpoint_rule(fields);
  fields.flag("directed", true);  // An edge is stored from its source to its target either way.

  if (!is_named) {
    schema.has_all_edges = false;
    return;
  }
  edge.type.source = *source;
  edge.type.target = *target;
  for (const std::size_t index : schema.edges_between(*source, *target)) {
    if (schema.edges[index].type.name != edge.type.name) continue;
    return problems.repeated({schema.describe(edge.type), edge.where}, "the edge type",
                             schema.edges[index].where);
  }
  schema.edges.push_back(std::move(edge));
  problems.limit(schema.edges.size(), "edge types", fields.where());
}

std::string read_name(const YamlNode* node, Problems& problems) {
  Fields fields(node, Place::metadata, "name", problems);
  fields.require("name");
  const Name name = fields.name("name");
  if (name.text.find_first_of("/\\") != std::string::npos) {
    fields.error(name.where, "the manifest's name cannot have a slash",
                 "it names the graph's file; use a word such as 'shop'");
  }
  return name.text;
}

void read_inverses(Fields& fields, DraftSchema& schema, Problems& problems) {
  // A symmetric relation is stored as any other is.
  const std::vector<std::string> symmetric = texts_of(fields.names("symmetric"));
  for (const YamlNode* node : fields.list("inverses")) {
    Fields pair(node, Place::inverse, "relation inverse", problems);
    pair.require("relation inverse");
    const Name relation = pair.name("relation");
    const Name inverse = pair.name("inverse");
    if (!pair.is_sound()) {
      schema.has_all_edges = false;
      continue;
    }
    for (const auto& [one, other] : {std::pair{relation, inverse}, {inverse, relation}}) {
      const std::string& known = schema.inverses.emplace(one.text, other.text).first->second;
      if (one.text == other.text || std::count(symmetric.begin(), symmetric.end(), one.text) > 0) {
        problems.error(one.where, fmt::format("'{}' is symmetric, so it has no inverse", one.text),
                       "list it under 'symmetric' alone");
        break;
      }
      if (known != other.text) {
        problems.error(one.where, fmt::format("'{}' already has the inverse '{}'", one.text, known),
                       "keep one");
      }
    }
  }
}

}  // namespace

void refuse_sync_hash(const Name& name, std::string_view use, Problems& problems) {
  problems.error(name.where, fmt::format("'{}' cannot {}", sync_hash_name, use),
                 "Reknit keeps an owned vertex's hash there; choose another name");
}

PropertyId declare(ElementType& type, const Name& name, Problems& problems) {
  if (const auto id = type.find_property(name.text)) return *id;
  type.properties.push_back({.name = name.text});
  problems.limit(type.properties.size(), "properties in one type", name.where);
  return static_cast<PropertyId>(type.properties.size() - 1);
}

void add_key(ElementType& type, const Name& name, Problems& problems) {
  if (name.text == sync_hash_name) return refuse_sync_hash(name, "be part of a key", problems);
  const PropertyId id = declare(type, name, problems);
  if (type.property(id).type == PropertyType::list) {
    problems.error(name.where, fmt::format("the LIST '{}' cannot be part of a key", name.text),
                   "give an identity of single values");
  }
  if (!type.is_key(id)) type.key.push_back(id);
}

std::optional<EndpointRule> read_endpoint_rule(Fields& fields) {
  using enum OnMissingEndpoint;
  const auto value = fields.choice<OnMissingEndpoint>(
      "on_missing_endpoint", {{"create", create}, {"defer", defer}, {"reject", reject}});
  if (!value) return std::nullopt;
  return EndpointRule{*value, fields.where("on_missing_endpoint")};
}

void read_schema(const YamlNode* node, Draft& draft, Problems& problems) {
  DraftSchema& schema = draft.schema;
  Fields fields(node, Place::schema, "metadata graph/core_schema db_profile", problems);
  fields.require("metadata graph");
  draft.name = read_name(fields.find("metadata"), problems);
  draft.profile = fields.find("db_profile");

  Fields graph(fields.find("graph"), Place::graph, "vertex_config edge_config", problems);
  graph.require("vertex_config");
  Fields vertices(graph.find("vertex_config"), Place::vertex_config,
                  "vertices identity_from_all_properties", problems);
  vertices.require("vertices");
  const std::vector<const YamlNode*> vertex_nodes = vertices.list("vertices");
  schema.has_all_vertices = !vertex_nodes.empty() || vertices.is_sound();
  const bool has_default_identity = vertices.flag("identity_from_all_properties", true);
  for (const YamlNode* vertex : vertex_nodes) {
    read_vertex_type(vertex, has_default_identity, schema, problems);
  }

  Fields edges(graph.find("edge_config"), Place::edge_config, "edges inverses symmetric", problems);
  const std::vector<const YamlNode*> edge_nodes = edges.list("edges");
  schema.has_all_edges = !edge_nodes.empty() || (edges.is_sound() && graph.is_sound() &&
                                                 fields.is_sound() && vertices.is_sound());
  for (const YamlNode* edge : edge_nodes) read_edge_type(edge, schema, problems);
  read_inverses(edges, schema, problems);
}

}  // namespace reknit::manifest
