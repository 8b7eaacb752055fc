// Secondary identities, and the steps that find vertices by them.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "manifest/edge_lookup.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

bool are_same_fields(const FieldNames& left, const FieldNames& right) {
  return std::set(left.begin(), left.end()) == std::set(right.begin(), right.end());
}

FieldNames key_names(const VertexType& type) {
  FieldNames names;
  for (const PropertyId id : type.key) names.push_back(type.property(id).name);
  return names;
}

void add_secondary_identity(const Name& name, const std::vector<Name>& fields,
                            DraftVertexType& vertex, Problems& problems) {
  for (const Name& field : fields) {
    if (field.text == sync_hash_name) return refuse_sync_hash(field, "be looked up", problems);
    if (vertex.type.property(declare(vertex.type, field, problems)).type != PropertyType::list)
      continue;
    problems.error(field.where,
                   fmt::format("the LIST '{}' cannot be part of a secondary identity", field.text),
                   "give an identity of single values");
  }
  if (name.text == "identity" || name.text == "secondary") {
    problems.error(name.where, fmt::format("'{}' cannot name a secondary identity", name.text),
                   "steps give that word a meaning of its own; choose another");
  }
  for (const SecondaryIdentity& other : vertex.secondary_identities) {
    if (other.name.text == name.text) problems.repeated(name, "the identity", other.name.where);
  }
  vertex.secondary_identities.push_back({name, texts_of(fields)});
  vertex.type.indexes.push_back({texts_of(fields)});
}

void note_use(DraftVertexType& vertex, const FieldNames& fields) {
  if (!fields.empty()) vertex.used_lookups.insert(fields);
}

// Tells each vertex step how the edges of its resource find it.
void mark_found_steps(DraftSchema& schema, DraftResource& resource) {
  for (DraftVertexStep& vertex : resource.vertices) {
    DraftVertexType& type = schema.vertices[index_of(vertex.type)];
    note_use(type, vertex.step.find);
    if (vertex.step.on_ambiguous != OnAmbiguous::all) type.needs_brief_lookups = true;
    std::set<FieldNames> ways;
    for (const DraftEdgeStep& edge : resource.edges) {
      if (edge.step.is_fallback) continue;
      for (const EdgeEnd* end : {&edge.step.source, &edge.step.target}) {
        if (!can_give(vertex, *end, edge.path)) continue;
        ways.insert(end->found_by);
        if (end->on_ambiguous != OnAmbiguous::all) type.needs_brief_lookups = true;
      }
    }
    for (const FieldNames& fields : ways) {
      note_use(type, fields);
      if (!fields.empty()) vertex.step.found_by.push_back(fields);
    }
    vertex.step.needs_key = vertex.step.find.empty() && (ways.empty() || ways.contains({}));
  }
}

void add_stored_weights(DraftSchema& schema, const WrittenEdgeStep& extra, DraftEdgeStep& edge,
                        Problems& problems) {
  EdgeType& type = schema.edges[edge.type].type;
  for (const auto& [property, where] : extra.weight_properties) {
    const std::optional<PropertyId> id = type.find_property(property.name);
    if (!id) {
      type.properties.push_back(property);
      problems.limit(type.properties.size(), "properties in one type", where);
    } else if (type.is_key(*id) || *id == type.revision) {
      problems.error(
          where,
          fmt::format("'{}' tells edges apart, so a stored vertex cannot give it", property.name),
          "take it from the record, with the edge step's 'vertex_weights'");
    } else if (type.property(*id).type != PropertyType::untyped &&
               type.property(*id).type != property.type) {
      problems.error(where,
                     fmt::format("'{}' has another type on {} than on its vertex", property.name,
                                 schema.describe(type)),
                     "give both one type");
    } else if (property.is_sensitive) {
      type.properties[index_of(*id)].is_sensitive = true;
    }
  }
  for (const VertexWeight& weight : extra.weights) {
    edge.step.weights.push_back(weight);
    edge.step.weights.back().is_stored = true;
    schema.vertices[schema.vertex_index.at(weight.type)].lends_values = true;
  }
}

void resolve_extra_weights(DraftSchema& schema, DraftResource& resource, Problems& problems) {
  for (const WrittenEdgeStep& extra : resource.extra_weights) {
    const std::vector<std::size_t> types = find_edges(
        schema, {*extra.source.type, *extra.target.type, extra.relation, {}, extra.where},
        problems);
    bool is_written = false;
    for (DraftEdgeStep& edge : resource.edges) {
      if (std::count(types.begin(), types.end(), edge.type) == 0) continue;
      add_stored_weights(schema, extra, edge, problems);
      is_written = true;
    }
    check_weight_types(extra, resource, problems);
    if (is_written || types.empty() || !resource.is_whole) continue;
    problems.warn(extra.where, "these weights never apply: the resource does not write that edge",
                  "add steps for the edge and its ends, or remove the entry");
  }
}

}  // namespace

std::optional<OnAmbiguous> read_ambiguity_rule(Fields& fields, std::string_view key) {
  using enum OnAmbiguous;
  return fields.choice<OnAmbiguous>(
      key, {{"all", all}, {"first", first}, {"skip", skip}, {"error", error}});
}

void read_secondary_identities(Fields& fields, DraftVertexType& vertex, Problems& problems) {
  constexpr std::string_view key = "secondary_identities";
  for (const YamlNode* node : fields.list(key)) {
    Name name{fmt::format("secondary_{}", vertex.secondary_identities.size()), node->where};
    std::vector<Name> names;
    if (node->is_mapping()) {
      Fields own(node, Place::secondary_identity, "name fields", problems);
      own.require("fields");
      if (const Name given = own.name("name")) name = given;
      names = own.names("fields");
      vertex.is_whole = vertex.is_whole && own.is_sound();
    } else {
      for (const YamlNode* item : node->is_list() ? node->items : std::vector{node}) {
        if (const Name field = fields.name_in(key, *item)) names.push_back(field);
      }
    }
    if (!names.empty()) {
      add_secondary_identity(name, names, vertex, problems);
    } else if (vertex.is_whole && fields.is_sound()) {
      fields.error(node->where, "a secondary identity has no fields", "name those to look up");
    }
  }
  vertex.on_ambiguous = read_ambiguity_rule(fields, "on_ambiguous");
}

FieldNames read_found_by(const YamlNode* node, const DraftSchema& schema, VertexTypeId type,
                         Problems& problems) {
  const DraftVertexType& vertex = schema.vertices[index_of(type)];
  if (node != nullptr && node->is_mapping()) {
    for (const YamlNode::Entry& entry : node->entries) schema.resolve(entry.key->name(), problems);
    const YamlNode::Entry* own = node->find(vertex.type.name);
    node = own != nullptr ? own->value : nullptr;
  }
  if (node == nullptr || node->is_null() || node->text == "identity" || !vertex.is_whole) return {};

  FieldNames listed;
  for (const YamlNode* item : node->items) listed.push_back(item->text);
  if (node->is_list() && are_same_fields(listed, key_names(vertex.type))) return {};
  const std::vector<SecondaryIdentity>& known = vertex.secondary_identities;
  std::vector<std::string> names;
  for (const auto& [name, fields] : known) {
    const bool is_the_only = node->text == "secondary" && known.size() == 1;
    if (is_the_only || name.text == node->text || are_same_fields(listed, fields)) return fields;
    names.push_back(name.text);
  }
  const std::string& type_name = vertex.type.name;
  problems.error(node->where,
                 node->text == "secondary" && !known.empty()
                     ? fmt::format("{} has several secondary identities", type_name)
                 : node->is_scalar()
                     ? fmt::format("{} has no secondary identity '{}'", type_name, node->text)
                     : fmt::format("{} has no secondary identity of these fields", type_name),
                 known.empty()               ? "declare it under the type's 'secondary_identities'"
                 : node->text == "secondary" ? "name one: " + list_choices(names)
                                             : suggest(node->text, names));
  return {};
}

void resolve_lookups(Draft& draft, Problems& problems) {
  for (DraftResource& resource : draft.resources) {
    mark_found_steps(draft.schema, resource);
    resolve_extra_weights(draft.schema, resource, problems);
  }
}

VertexType with_lookups(const DraftVertexType& vertex) {
  VertexType type = vertex.type;
  for (const FieldNames& names : vertex.used_lookups) {
    Lookup& lookup = type.lookups.emplace_back();
    for (const std::string& name : names) lookup.fields.push_back(type.find_property(name).value());
  }
  if (type.keeps_versions()) {
    if (!type.find_lookup({type.key})) type.lookups.push_back({type.key});
    type.indexes.push_back({key_names(type)});
    type.key.push_back(static_cast<PropertyId>(type.properties.size()));
    // Few values can be found again from their hash.
    const auto is_hashed_secret = [&](const Property& property) {
      const auto& fields = type.version_key;
      return property.is_sensitive &&
             (fields.empty() ||
              std::count(fields.begin(), fields.end(), type.find_property(property.name)) > 0);
    };
    type.properties.push_back(
        {.name = std::string(version_id_name),
         .type = PropertyType::text,
         .is_sensitive =
             std::any_of(type.properties.begin(), type.properties.end(), is_hashed_secret)});
  }
  for (const Lookup& lookup : vertex.needs_brief_lookups ? type.lookups : std::vector<Lookup>()) {
    type.lookups.push_back({lookup.fields, false, true});
  }
  if (vertex.lends_values) {
    for (const Lookup& lookup : std::vector(type.lookups))
      type.lookups.push_back({lookup.fields, true, lookup.is_brief});
    if (!type.find_lookup({type.key, true})) type.lookups.push_back({type.key, true});
  }
  return type;
}

}  // namespace reknit::manifest
