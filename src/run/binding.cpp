#include "run/binding.h"

#include <algorithm>
#include <map>

#include "core/element.h"
#include "manifest/rgmapping/rgmapping.h"

namespace reknit {
namespace {

// Calls visit(type's prefix, whether one owner alone can say it) for each step that gives values.
template <typename Visit>
void for_each_valued_step(const Pipeline& pipeline, const Schema& schema, const Visit& visit) {
  const bool owns_each_element = pipeline.ownership == Ownership::element;
  for_each_level(pipeline.root, [&](const LevelProgram& level) {
    for (const VertexProgram& vertex : level.vertices) {
      const auto has_value = [&](const std::vector<Feed>& feeds) {
        return std::any_of(feeds.begin(), feeds.end(), [&](const Feed& feed) {
          return !schema[vertex.type].is_key(feed.property);
        });
      };
      const bool gives_values =
          vertex.gives_values() && (has_value(vertex.feeds) ||
                                    (!level.transforms.empty() && has_value(vertex.result_feeds)));
      if (gives_values)
        visit(make_element(vertex.type), owns_each_element || vertex.gives_owner_key);
    }
    for (const EdgeProgram& edge : level.edges) {
      if (!edge.feeds.empty()) visit(make_element(edge.type), owns_each_element);
      for (std::size_t type = 0; edge.step.is_open && type < schema.edges.size(); ++type) {
        const EdgeType& other = schema.edges[type];
        if (other.source == edge.source_type && other.target == edge.target_type &&
            !other.properties.empty()) {
          visit(make_element(static_cast<EdgeTypeId>(type)), owns_each_element);
        }
      }
    }
  });
}

bool stands_alone(const Pipeline& pipeline, const std::vector<Pipeline>& all,
                  const Schema& schema) {
  std::set<std::string> types;
  bool is_alone = true;
  for_each_valued_step(pipeline, schema, [&](const std::string& type, bool has_one_owner) {
    types.insert(type);
    is_alone = is_alone && has_one_owner;
  });
  for (const Pipeline& other : all) {
    if (&other == &pipeline) continue;
    for_each_valued_step(other, schema, [&](const std::string& type, bool) {
      is_alone = is_alone && !types.contains(type);
    });
  }
  return is_alone;
}

// A new resource with the very mapping of one that has gone is that one, and keeps its owners.
void follow_renaming(Catalog& catalog, const ManifestDocument& manifest, const Resource& resource) {
  if (catalog.find_resource(resource.name)) return;
  for (ResourceEntry& entry : catalog.resources) {
    const auto has_its_name = [&](const Resource& other) { return other.name == entry.name; };
    if (entry.is_replaced || entry.manifest != manifest.name ||
        entry.fingerprint != resource.fingerprint ||
        std::any_of(manifest.resources.begin(), manifest.resources.end(), has_its_name)) {
      continue;
    }
    entry.name = resource.name;
    return;
  }
}

}  // namespace

Binding::Binding(const ManifestDocument& manifest, Catalog stored, bool rebuilds)
    : catalog(std::move(stored)), manifest_hash(manifest.text_hash) {
  std::vector<std::string> provisional;
  if (manifest.rgmapping) {
    catalog.table_choices = manifest.rgmapping->choices;
    provisional = manifest.rgmapping->provisional_types;
  }
  const bool replaces_types = catalog.follow_schema(manifest.schema, rebuilds, provisional);
  const Schema& schema = catalog.schema;
  const bool has_edge_ids = std::any_of(schema.edges.begin(), schema.edges.end(),
                                        [](const EdgeType& type) { return type.id; });
  // Owners that can stay do, so that an invalid record still holds its own back.
  plan.rebuilds = rebuilds && (replaces_types || has_edge_ids);
  using enum Catalog::Renewal;
  const Catalog::Renewal renewal = plan.rebuilds ? always : rebuilds ? if_needed : never;
  for (const Resource& resource : manifest.resources) {
    pipelines.push_back(compile(resource, manifest.resources, schema));
  }
  for (std::size_t index = 0; index < pipelines.size(); ++index) {
    const Resource& resource = manifest.resources[index];
    const Pipeline& pipeline = pipelines[index];
    follow_renaming(catalog, manifest, resource);
    const ResourceId id =
        catalog.follow_resource(resource.name, pipeline.owner_signature(schema), renewal);
    catalog[id].manifest = manifest.name;
    catalog[id].fingerprint = resource.fingerprint;
    plan.resources.push_back({.id = id,
                              .ownership = resource.ownership,
                              .owner_type = pipeline.owner_type,
                              .place = static_cast<std::uint16_t>(index + 1),
                              .fingerprint = resource.fingerprint,
                              .stands_alone = stands_alone(pipeline, pipelines, schema)});
  }
  if (has_edge_ids) catalog.follow_resource(std::string(edge_id_resource_name), {}, renewal);
  if (const auto adopted = catalog.find_resource(adopted_resource_name)) {
    plan.resources.push_back({.id = *adopted, .stands_alone = true});
  }
  for (const std::string& type : manifest.external_types) {
    plan.external_types.insert(schema.find_declared(type).value());
  }
}

Charges Binding::charges(const Catalog& of) const {
  Charges charges{std::vector<Charge>(catalog.schema.vertices.size()),
                  std::vector<Charge>(catalog.schema.edges.size())};
  const auto raise = [](Charge& charge, Charge least) { charge = std::max(charge, least); };
  for (std::size_t type = 0; type < of.vertex_totals.size(); ++type) {
    const VertexTotals& totals = of.vertex_totals[type];
    if (totals.in_graph > 0)
      charges.vertices[type] = totals.recorded > 0 ? Charge::values : Charge::keys;
  }
  for (std::size_t type = 0; type < of.edge_totals.size(); ++type) {
    if (of.edge_totals[type] > 0) charges.edges[type] = Charge::values;
  }
  for (const Pipeline& pipeline : pipelines) {
    for_each_level(pipeline.root, [&](const LevelProgram& level) {
      for (const VertexProgram& vertex : level.vertices) {
        if (vertex.stance == Stance::looks_up || vertex.stance == Stance::attaches) continue;
        raise(charges.vertices[index_of(vertex.type)],
              vertex.stance == Stance::declares ? Charge::values : Charge::keys);
      }
      for (const EdgeProgram& edge : level.edges)
        charges.edges[index_of(edge.type)] = Charge::values;
    });
  }
  return charges;
}

}  // namespace reknit
