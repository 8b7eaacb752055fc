#include "ledger/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "reknit/error.h"

namespace reknit {
namespace {

constexpr std::size_t most_ids = std::numeric_limits<std::uint16_t>::max();

template <typename Id, typename Entry>
Id append(std::vector<Entry>& entries, Entry entry) {
  if (entries.size() >= most_ids) {
    throw Error(ErrorKind::manifest,
                fmt::format("a ledger holds at most {} types, resources or properties of a type",
                            most_ids));
  }
  entries.push_back(std::move(entry));
  return static_cast<Id>(entries.size() - 1);
}

[[noreturn]] void refuse_without_rebuild(const std::string& what) {
  throw Error(ErrorKind::manifest, what + " has changed since the graph was loaded",
              "run `load --rebuild` to write the graph again from its sources");
}

std::set<std::pair<std::string, PropertyType>> identity_of(const ElementType& type) {
  std::set<std::pair<std::string, PropertyType>> identity;
  for (const PropertyId id : type.key) {
    identity.emplace(type.property(id).name, type.property(id).type);
  }
  identity.emplace(type.key_recipe, PropertyType::list);  // No key field is a list.
  return identity;
}

void follow_properties(ElementType& type, const ElementType& wanted) {
  type.status = TypeStatus::current;
  type.alias = wanted.alias;
  type.indexes = wanted.indexes;
  for (Property& property : type.properties) property.dropped = true;
  for (const Property& property : wanted.properties) {
    if (const auto id = type.find_property(property.name)) {
      type.properties[index_of(*id)] = property;
    } else {
      append<PropertyId>(type.properties, property);
    }
  }
}

// The ids that `type` gives to some properties of `wanted`.
std::vector<PropertyId> ids_in(const ElementType& type, const ElementType& wanted,
                               std::vector<PropertyId> ids) {
  for (PropertyId& id : ids) id = type.find_property(wanted.property(id).name).value();
  return ids;
}

void follow(VertexType& type, const VertexType& wanted) {
  follow_properties(type, wanted);
  type.keeps_orphans = wanted.keeps_orphans;
  type.update_strategy = wanted.update_strategy;
  type.version_key = ids_in(type, wanted, wanted.version_key);
  // Owners that have not been read since may still use an older lookup.
  for (Lookup lookup : wanted.lookups) {
    lookup.fields = ids_in(type, wanted, lookup.fields);
    if (!type.find_lookup(lookup)) type.lookups.push_back(std::move(lookup));
  }
}

void follow(EdgeType& type, const EdgeType& wanted) {
  follow_properties(type, wanted);
  const auto id_in_type = [&](std::optional<PropertyId> id) {
    return id ? type.find_property(wanted.property(*id).name) : std::nullopt;
  };
  type.id = id_in_type(wanted.id);
  type.revision = id_in_type(wanted.revision);
  type.replaces_on_conflict = wanted.replaces_on_conflict;
  type.is_open = wanted.is_open;
}

void drop(ElementType& type) {
  if (type.status == TypeStatus::current) type.status = TypeStatus::dropped;
}

std::ptrdiff_t count_replaced(const Schema& schema) {
  const auto is_replaced = [](const ElementType& type) {
    return type.status == TypeStatus::replaced;
  };
  return std::count_if(schema.vertices.begin(), schema.vertices.end(), is_replaced) +
         std::count_if(schema.edges.begin(), schema.edges.end(), is_replaced);
}

std::set<std::string> types_in_use(const Schema& schema,
                                   const std::vector<std::string>& provisional) {
  std::set<std::string> types;
  for (const VertexType& type : schema.vertices) {
    if (type.status == TypeStatus::current) types.insert(type.name);
  }
  for (const EdgeType& type : schema.edges) {
    if (type.status == TypeStatus::current) types.insert(schema.describe(type));
  }
  for (const std::string& type : provisional) types.erase(type);
  return types;
}

// The manifest's edge types, and those that records have named under an open one.
std::vector<EdgeType> wanted_edges(const Schema& wanted, const Schema& known) {
  std::vector<EdgeType> edges = wanted.edges;
  for (const EdgeType& open : wanted.edges) {
    if (!open.is_open) continue;
    const std::string& source = wanted[open.source].name;
    const std::string& target = wanted[open.target].name;
    for (const EdgeType& type : known.edges) {
      if (type.status == TypeStatus::replaced || known[type.source].name != source ||
          known[type.target].name != target || wanted.find_edge(source, type.name, target)) {
        continue;
      }
      edges.push_back(open.with_relation(type.name));
    }
  }
  return edges;
}

}  // namespace

std::optional<ResourceId> Catalog::find_resource(std::string_view name) const {
  for (std::size_t index = 0; index < resources.size(); ++index) {
    if (resources[index].name == name && !resources[index].is_replaced) {
      return static_cast<ResourceId>(index);
    }
  }
  return std::nullopt;
}

bool Catalog::follow_schema(const Schema& wanted, bool rebuilds,
                            const std::vector<std::string>& provisional) {
  const Schema before = schema;
  const std::set<std::string> used = types_in_use(before, provisional_types);
  provisional_types = provisional;
  std::erase_if(provisional_types, [&](const std::string& type) { return used.contains(type); });
  const bool is_empty = std::all_of(resources.begin(), resources.end(),
                                    [](const ResourceEntry& entry) { return entry.owners == 0; });
  const auto may_replace = [&](const std::string& type, std::uint64_t in_graph) {
    return rebuilds || (in_graph == 0 && (is_empty || !used.contains(type)));
  };
  std::for_each(schema.vertices.begin(), schema.vertices.end(), drop);
  std::for_each(schema.edges.begin(), schema.edges.end(), drop);

  for (const VertexType& type : wanted.vertices) {
    const auto id = before.find_vertex(type.name);
    if (id && identity_of(before[*id]) == identity_of(type)) {
      follow(schema.vertices[index_of(*id)], type);
      continue;
    }
    if (id && !may_replace(type.name, vertex_totals[index_of(*id)].in_graph)) {
      refuse_without_rebuild("the identity of " + type.name);
    }
    if (id) schema.vertices[index_of(*id)].status = TypeStatus::replaced;
    append<VertexTypeId>(schema.vertices, type);
  }

  for (EdgeType& type : schema.edges) {
    if (schema[type.source].status == TypeStatus::replaced ||
        schema[type.target].status == TypeStatus::replaced) {
      type.status = TypeStatus::replaced;
    }
  }
  for (EdgeType type : wanted_edges(wanted, schema)) {
    const std::string& source = wanted[type.source].name;
    const std::string& target = wanted[type.target].name;
    const auto id = schema.find_edge(source, type.name, target);
    if (id && identity_of(before[*id]) == identity_of(type)) {
      follow(schema.edges[index_of(*id)], type);
      continue;
    }
    if (id && !may_replace(wanted.describe(type), edge_totals[index_of(*id)])) {
      refuse_without_rebuild("the identity of " + wanted.describe(type));
    }
    if (id) schema.edges[index_of(*id)].status = TypeStatus::replaced;
    type.source = schema.find_vertex(source).value();
    type.target = schema.find_vertex(target).value();
    append<EdgeTypeId>(schema.edges, std::move(type));
  }
  vertex_totals.resize(schema.vertices.size());
  edge_totals.resize(schema.edges.size());
  return count_replaced(schema) > count_replaced(before);
}

void Catalog::add_edge_types(const Schema& grown) {
  while (schema.edges.size() < grown.edges.size()) {
    append<EdgeTypeId>(schema.edges, grown.edges[schema.edges.size()]);
  }
  edge_totals.resize(schema.edges.size());
}

ResourceId Catalog::follow_resource(const std::string& name, const std::string& owner_signature,
                                    Renewal renewal) {
  if (const auto id = find_resource(name)) {
    ResourceEntry& entry = (*this)[*id];
    if (entry.owners == 0) entry.owner_signature = owner_signature;
    if (renewal != Renewal::always && entry.owner_signature == owner_signature) return *id;
    if (renewal == Renewal::never)
      refuse_without_rebuild(
          fmt::format("the `sync` key of resource '{}', or the type that has it,", name));
    entry.is_replaced = true;
  }
  ResourceEntry entry{.name = name, .owner_signature = owner_signature};
  for (std::size_t index = 0; index < resources.size(); ++index) {
    if (resources[index].is_free) {
      resources[index] = std::move(entry);
      return static_cast<ResourceId>(index);
    }
  }
  return append<ResourceId>(resources, std::move(entry));
}

}  // namespace reknit
