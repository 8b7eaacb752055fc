#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

using NamedPairs = std::vector<std::pair<Name, Name>>;

constexpr std::string_view shared_keys =
    "from keep_fields extraction_scope role lookup_only identity_optional find";

// What a vertex step and a router have in common.
VertexStep read_shared(Fields& fields) {
  VertexStep step{.role = fields.name("role").text};
  step.mapped_only =
      fields.choice<bool>("extraction_scope", {{"full", false}, {"mapped_only", true}})
          .value_or(false);
  step.identity_optional = fields.flag("identity_optional", false);
  if (fields.find("keep_fields") != nullptr)
    step.keep_fields = texts_of(fields.names("keep_fields"));
  return step;
}

NamedPairs read_from(Fields& fields, std::string_view key, Problems& problems) {
  NamedPairs from = fields.pairs(key, "write 'from: {property: field}'");
  std::erase_if(from, [&](const auto& pair) {
    if (pair.first.text == sync_hash_name)
      refuse_sync_hash(pair.first, "be set from a record", problems);
    return pair.first.text == sync_hash_name;
  });
  return from;
}

void check_from(const NamedPairs& from, const DraftVertexType& vertex, Problems& problems) {
  const VertexType& type = vertex.type;
  for (const auto& [property, field] : from) {
    if (!vertex.is_whole || type.find_property(property.text)) continue;
    const bool is_reversed = type.find_property(field.text).has_value();
    problems.error(
        property.where, fmt::format("{} has no property '{}'", type.name, property.text),
        is_reversed && did_you_mean(property.text, property_names(type)).empty()
            ? fmt::format("the property comes first: {{{}: {}}}", field.text, property.text)
            : suggest(property.text, property_names(type)));
  }
}

DraftVertexStep of_type(VertexStep step, VertexTypeId id, const NamedPairs& from,
                        const DraftSchema& schema) {
  const DraftVertexType& type = schema.vertices[index_of(id)];
  step.type = type.type.name;
  step.key_rule = type.key_rule;
  step.filter = type.filter;
  step.on_ambiguous = type.on_ambiguous.value_or(OnAmbiguous::all);
  for (const auto& [property, field] : from) {
    if (type.type.find_property(property.text)) step.from.emplace_back(property.text, field.text);
  }
  return {std::move(step), id};
}

std::set<VertexTypeId> read_types(Fields& fields, std::string_view key, const DraftSchema& schema,
                                  Problems& problems) {
  std::set<VertexTypeId> types;
  for (const Name& name : fields.names(key)) {
    if (const auto id = schema.resolve(name, problems)) types.insert(*id);
  }
  return types;
}

// The values of the router's field that give each type.
std::map<VertexTypeId, std::vector<std::string>> read_routes(Fields& fields,
                                                             const DraftSchema& schema,
                                                             Problems& problems) {
  std::map<std::string, std::string> type_of;
  if (!fields.flag("type_map_only", false)) {
    for (const auto& [name, index] : schema.vertex_index) type_of[name] = name;
  }
  for (const auto& [value, type] : fields.pairs("type_map")) {
    type_of[value.text] = type.text;
    if (schema.vertex_index.contains(type.text)) continue;
    problems.warn(
        type.where,
        fmt::format("'{}' is not a vertex type, so '{}' gives nothing", type.text, value.text),
        suggest(type.text, schema.vertex_names()));
  }
  const std::set<VertexTypeId> chosen = read_types(fields, "vertex_types", schema, problems);
  std::map<VertexTypeId, std::vector<std::string>> routes;
  for (const auto& [value, type] : type_of) {
    const auto found = schema.vertex_index.find(type);
    if (found == schema.vertex_index.end()) continue;
    const auto id = static_cast<VertexTypeId>(found->second);
    if (chosen.empty() || chosen.contains(id)) routes[id].push_back(value);
  }
  if (routes.empty() && fields.is_sound() && schema.has_all_vertices) {
    fields.error(fields.where(), "this router can give no vertex type",
                 "check 'type_map', 'type_map_only' and 'vertex_types'");
  }
  return routes;
}

}  // namespace

bool read_vertex_step(const YamlNode& node, const Path& path, const DraftSchema& schema,
                      DraftResource& resource, Problems& problems) {
  Fields fields(&node, Place::vertex_step, fmt::format("vertex {}", shared_keys), problems);
  fields.require("vertex");
  const Name name = fields.name("vertex");
  const std::optional<VertexTypeId> id = schema.resolve(name, problems);
  VertexStep step = read_shared(fields);
  step.lookup_only = fields.flag("lookup_only", false);
  const NamedPairs from = read_from(fields, "from", problems);
  if (!id) return false;
  const DraftVertexType& type = schema.vertices[index_of(*id)];
  check_from(from, type, problems);
  step.find = read_found_by(fields.find("find"), schema, *id, problems);
  for (const Name& field : fields.names("keep_fields")) {
    if (type.type.find_property(field.text)) continue;
    problems.warn(
        field.where,
        fmt::format("'{}' is not a property of {}, so it is not kept", field.text, name.text),
        "declare it, or remove it from 'keep_fields'");
  }
  DraftVertexStep& added =
      resource.vertices.emplace_back(of_type(std::move(step), *id, from, schema));
  added.path = path;
  added.where = node.where;
  return fields.is_sound();
}

bool read_router(const YamlNode& node, const Path& path, const DraftSchema& schema,
                 DraftResource& resource, Problems& problems) {
  Fields fields(
      &node, Place::router_step,
      fmt::format("type_field type_map type_map_only vertex_types vertex_from_map {}", shared_keys),
      problems);
  fields.require("type_field");
  VertexStep step = read_shared(fields);
  step.type_field = fields.name("type_field").text;
  if (step.role.empty()) step.role = step.type_field;
  const YamlNode* lookup_only = fields.find("lookup_only");
  const bool lists_types = lookup_only != nullptr && lookup_only->is_list();
  const bool looks_all_up = !lists_types && fields.flag("lookup_only", false);
  std::set<VertexTypeId> looked_up;
  if (lists_types) looked_up = read_types(fields, "lookup_only", schema, problems);

  std::map<VertexTypeId, NamedPairs> own_from;
  for (const YamlNode::Entry& entry : fields.mapping("vertex_from_map")) {
    const std::optional<VertexTypeId> id = schema.resolve(entry.key->name(), problems);
    if (!id) continue;
    Fields own(entry, Place::router_step, problems);
    check_from(own_from[*id] = read_from(own, entry.key->text, problems),
               schema.vertices[index_of(*id)], problems);
  }

  const NamedPairs from = read_from(fields, "from", problems);
  std::set<std::string> properties;
  for (const auto& [id, values] : read_routes(fields, schema, problems)) {
    step.type_values = values;
    step.lookup_only = looks_all_up || looked_up.contains(id);
    step.find = read_found_by(fields.find("find"), schema, id, problems);
    DraftVertexStep& added = resource.vertices.emplace_back(
        of_type(step, id, own_from.contains(id) ? own_from[id] : from, schema));
    added.path = path;
    added.where = node.where;
    for (std::string& name : property_names(schema.vertex(added.step.type).type))
      properties.insert(std::move(name));
  }
  for (const auto& [property, field] : from) {
    if (properties.empty() || properties.contains(property.text)) continue;
    problems.error(property.where,
                   fmt::format("no type of this router has the property '{}'", property.text),
                   suggest(property.text, {properties.begin(), properties.end()}));
  }
  return fields.is_sound();
}

void add_implied_vertices(const DraftSchema& schema, DraftResource& resource) {
  std::set<VertexTypeId> named;
  std::set<Path> with_steps;
  for (const DraftVertexStep& vertex : resource.vertices) {
    named.insert(vertex.type);
    with_steps.insert(vertex.path);
  }
  for (const WrittenEdgeStep& edge : resource.written_edges) {
    for (const WrittenEnd* end : {&edge.source, &edge.target}) {
      if (end->type) named.insert(*end->type);
    }
  }
  std::map<Path, std::pair<Position, std::set<std::string>>> renamed;
  for (const auto& [step, path, where] : resource.transforms) {
    if (step.kind != Transform::Kind::rename || with_steps.contains(path)) continue;
    auto& level = renamed.try_emplace(path, where, std::set<std::string>()).first->second;
    for (const Transform::Group& group : step.groups) level.second.insert(group.outputs[0]);
  }
  for (const auto& [path, level] : renamed) {
    const std::set<std::string>& fields = level.second;
    for (std::size_t index = 0; index < schema.vertices.size(); ++index) {
      const auto id = static_cast<VertexTypeId>(index);
      const DraftVertexType& vertex = schema.vertices[index];
      const auto is_renamed = [&](PropertyId key) {
        return fields.contains(vertex.type.property(key).name);
      };
      const bool reads_key = vertex.key_rule.kind == KeyRule::Kind::fields ||
                             vertex.key_rule.kind == KeyRule::Kind::assigned;
      if (!reads_key || (!named.empty() && !named.contains(id)) ||
          !std::all_of(vertex.type.key.begin(), vertex.type.key.end(), is_renamed)) {
        continue;
      }
      DraftVertexStep& added = resource.vertices.emplace_back(of_type({}, id, {}, schema));
      added.path = path;
      added.where = level.first;
    }
  }
}

}  // namespace reknit::manifest
