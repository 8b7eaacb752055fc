#include <fmt/core.h>

#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

std::vector<EdgeReference> read_references(Fields& parent, std::string_view key,
                                           std::string_view keys, const DraftSchema& schema,
                                           DraftResource& resource, Problems& problems) {
  std::vector<EdgeReference> references;
  for (const YamlNode* node : parent.list(key)) {
    Fields fields(node, Place::edge_reference, keys, problems);
    fields.require("source target");
    const auto source = schema.resolve(fields.name("source"), problems);
    const auto target = schema.resolve(fields.name("target"), problems);
    const Name relation = fields.name("relation");
    const Name owner_field = fields.name("owner_field");
    if (source && target && fields.is_sound()) {
      references.push_back({*source, *target, relation, owner_field, node->where});
    } else {
      resource.is_whole = false;
    }
  }
  return references;
}

void read_inference(Fields& fields, const DraftSchema& schema, DraftResource& resource,
                    Problems& problems) {
  const auto read = [&](std::string_view key) {
    return read_references(fields, key, "source target relation", schema, resource, problems);
  };
  resource.infers_edges = fields.flag("infer_edges", true);
  resource.infer_only = read("infer_edge_only");
  resource.infer_except = read("infer_edge_except");
  if (!resource.infer_only.empty() && !resource.infer_except.empty()) {
    fields.error(fields.where("infer_edge_except"),
                 "a resource has both 'infer_edge_only' and 'infer_edge_except'", "keep one");
  }
}

void read_sync(const YamlNode& node, const DraftSchema& schema, DraftResource& draft,
               Problems& problems) {
  Resource& resource = draft.resource;
  Fields fields(&node, Place::sync, "owns edges key", problems);
  const Name owns = fields.name("owns");
  const std::vector<Name> key = fields.names("key");
  draft.sync_edges = read_references(fields, "edges", "source target relation owner_field", schema,
                                     draft, problems);
  if (owns && !key.empty()) {
    fields.error(fields.where("key"), "'sync' has both 'owns' and 'key'", "keep one");
  } else if (owns) {
    if (!schema.resolve(owns, problems)) return;
    if (schema.vertex(owns.text).type.keeps_versions()) {
      return fields.error(
          owns.where, fmt::format("{} keeps versions, so no one record owns it", owns.text),
          "use 'sync: {key: [...]}', whose owners hold the versions that they make");
    }
    resource.ownership = Ownership::exclusive;
    resource.owns = owns.text;
    draft.owns_where = owns.where;
  } else if (!key.empty()) {
    const bool is_all = fields.find("key")->text == "all";
    resource.ownership = is_all ? Ownership::by_content : Ownership::by_key;
    if (!is_all) resource.key_fields = texts_of(key);
    if (!draft.sync_edges.empty()) {
      fields.error(fields.where("edges"), "'edges' goes with 'owns', not with 'key'",
                   "remove it: with 'key', a record owns every edge that it writes");
    }
  } else if (fields.is_sound()) {
    fields.error(node.where, "'sync' needs 'owns' or 'key'",
                 "write {owns: Type}, {key: [fields]} or {key: all}");
  }
}

void read_record_options(Fields& fields, Resource& resource, Problems& problems) {
  resource.drops_trivial_fields = fields.flag("drop_trivial_input_fields", false);
  resource.fails_fast = fields.flag("fail_fast", false);
  resource.tolerates_transform_errors = fields.flag("tolerate_transform_errors", true);
  const std::map<std::string, PropertyType> types = {{"int", PropertyType::integer},
                                                     {"float", PropertyType::real},
                                                     {"str", PropertyType::text},
                                                     {"bool", PropertyType::boolean}};
  for (const auto& [field, type] : fields.pairs("types")) {
    if (const auto known = types.find(type.text); known != types.end()) {
      resource.field_types.emplace_back(field.text, known->second);
    } else {
      problems.warn(
          type.where,
          fmt::format("the type '{}' is unknown, so '{}' stays as it is", type.text, field.text),
          "use 'int', 'float', 'str' or 'bool'");
    }
  }
}

}  // namespace

void read_resources(const YamlNode* node, Draft& draft, Problems& problems) {
  Fields model(node, Place::ingestion_model, "resources transforms endpoints_on_ambiguous",
               problems);
  const auto on_ambiguous = read_ambiguity_rule(model, "endpoints_on_ambiguous");
  for (DraftVertexType& vertex : draft.schema.vertices) {
    if (!vertex.on_ambiguous) vertex.on_ambiguous = on_ambiguous;
  }
  const NamedTransforms named = read_named_transforms(model, problems);
  const std::vector<const YamlNode*> nodes = model.list("resources");
  problems.limit(nodes.size(), "resources", model.where("resources"));
  draft.has_all_resources = node != nullptr && (!nodes.empty() || model.is_sound());
  std::map<std::string, Position> seen;
  for (const YamlNode* item : nodes) {
    Fields fields(item, Place::resource,
                  "name pipeline/apply sync order_by infer_edges infer_edge_only "
                  "infer_edge_except encoding drop_trivial_input_fields types fail_fast "
                  "tolerate_transform_errors extra_weights",
                  problems);
    fields.require("name pipeline");
    const Name name = fields.name("name");
    DraftResource resource{.where = name.where, .encoding = fields.name("encoding")};
    resource.resource.name = name.text;
    resource.resource.order_by = fields.name("order_by").text;
    resource.resource.encoding = resource.encoding.text;
    read_record_options(fields, resource.resource, problems);
    read_inference(fields, draft.schema, resource, problems);
    read_steps(fields, draft.schema, named, resource, problems);
    for (const YamlNode* weights : fields.list("extra_weights")) {
      read_extra_weights(*weights, draft.schema, resource, problems);
    }
    if (const YamlNode* sync = fields.find("sync")) {
      read_sync(*sync, draft.schema, resource, problems);
    }

    const auto [first, is_new] = seen.emplace(name.text, name.where);
    if (name && !is_new) problems.repeated(name, "the resource", first->second);
    if (name && is_new) {
      draft.resources.push_back(std::move(resource));
    } else {
      draft.has_all_resources = false;
    }
  }
}

}  // namespace reknit::manifest
