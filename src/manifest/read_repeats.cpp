// What becomes of records with one identity: update strategies, and the ids of edges.

#include <fmt/core.h>

#include <algorithm>

#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

PropertyId declare_single_value(ElementType& type, const Name& name, std::string_view use,
                                Problems& problems) {
  if (name.text == sync_hash_name) refuse_sync_hash(name, fmt::format("be {}", use), problems);
  const PropertyId id = declare(type, name, problems);
  if (type.property(id).type == PropertyType::list) {
    problems.error(name.where, fmt::format("the LIST '{}' cannot be {}", name.text, use),
                   "name a property of single values");
  }
  return id;
}

}  // namespace

void read_update_strategy(Fields& fields, VertexType& type, Problems& problems) {
  using enum UpdateStrategy;
  type.update_strategy =
      fields
          .choice<UpdateStrategy>("update_strategy",
                                  {{"merge", merge}, {"unique", unique}, {"version", version}})
          .value_or(merge);
  for (const Name& name : fields.names("version_key")) {
    type.version_key.push_back(declare_single_value(type, name, "in a version key", problems));
  }
  if (!type.version_key.empty() && !type.keeps_versions() && fields.is_sound()) {
    fields.error(fields.where("version_key"), "'version_key' needs 'update_strategy: version'",
                 "add that, or remove 'version_key'");
  }
  if (type.keeps_versions() && type.find_property(version_id_name)) {
    fields.error(fields.where("update_strategy"),
                 fmt::format("{} keeps versions, so '{}' cannot be one of its properties",
                             type.name, version_id_name),
                 "give the property another name; in 'version_key' it still tells versions apart");
  }
}

void read_edge_id(Fields& fields, const DraftSchema& schema, EdgeType& type, Problems& problems) {
  const Name id = fields.name("id");
  const Name revision = fields.name("revision");
  const auto replaces = fields.choice<bool>("on_conflict", {{"reject", false}, {"replace", true}});
  if (!id) {
    if (fields.is_sound() && (revision || replaces)) {
      const std::string_view key = revision ? "revision" : "on_conflict";
      fields.error(fields.where(key), fmt::format("'{}' needs 'id'", key),
                   "name the property that holds each edge's id, as in 'id: import_id'");
    }
    return;
  }
  if (!type.key.empty()) {
    return fields.error(id.where, "an edge type has both 'id' and 'identities'",
                        "keep one: an id alone tells edges apart");
  }
  type.id = declare_single_value(type, id, "an edge's id", problems);
  type.key = {*type.id};
  type.key_recipe = "id";
  type.replaces_on_conflict = replaces.value_or(false);
  if (revision) type.revision = declare_single_value(type, revision, "a revision", problems);
  if (type.revision == type.id) {
    fields.error(revision.where, "an edge's id cannot be its revision", "name another property");
  }
  for (const DraftEdgeType& other : schema.edges) {
    if (!shares_ids(type, other.type) ||
        other.type.property(*other.type.id).type == type.property(*type.id).type) {
      continue;
    }
    return fields.error(id.where,
                        fmt::format("'{}' has another type on {}, which shares these ids", id.text,
                                    schema.describe(other.type)),
                        "give both one type");
  }
}

bool shares_ids(const EdgeType& left, const EdgeType& right) {
  return left.id && right.id && left.property(*left.id).name == right.property(*right.id).name;
}

}  // namespace reknit::manifest
