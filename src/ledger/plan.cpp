#include "ledger/plan.h"

#include <algorithm>
#include <utility>

#include "core/element.h"
#include "core/element_json.h"
#include "core/properties.h"
#include "ledger/owner.h"

namespace reknit {

const ResourcePlan* EpochPlan::find(ResourceId id) const {
  const auto found = std::find_if(resources.begin(), resources.end(),
                                  [&](const auto& plan) { return plan.id == id; });
  return found != resources.end() ? &*found : nullptr;
}

std::string own_owner_id(const ResourcePlan& resource, std::string_view vertex) {
  if (resource.owner_type == VertexTypeId{type_of(vertex)})
    return make_owner_id(resource.id, key_of(vertex));
  return resource.ownership == Ownership::element ? make_owner_id(resource.id, vertex) : "";
}

// A run with no resources still credits its changes to the first.
Tally::Tally(const Catalog& catalog, bool is_for_plan)
    : by_resource(catalog.resources.size() + 1),
      pruned_owners(catalog.resources.size()),
      removed_vertices(catalog.schema.vertices.size()),
      removed_edges(catalog.schema.edges.size()) {
  if (is_for_plan) by_type.emplace();
}

void Tally::count(const Schema& schema, Change change, std::string_view element,
                  ResourceId resource, std::string_view before, std::string_view after) {
  constexpr std::size_t examples_per_change = 3;
  ChangeCounts& counts = is_edge(element) ? (*this)[resource].edges : (*this)[resource].vertices;
  ++(change == Change::created   ? counts.created
     : change == Change::updated ? counts.updated
                                 : counts.deleted);
  if (change == Change::deleted)
    ++(is_edge(element) ? removed_edges : removed_vertices)[type_of(element)];
  if (!by_type) return;

  PlannedChange& planned = (*by_type)[{ByteReader(element).fixed(element_prefix_size), change}];
  if (++planned.count > examples_per_change) return;
  const ElementType& type = element_type(schema, element);
  planned.change = change;
  planned.type =
      is_edge(element) ? schema.describe(schema[EdgeTypeId{type_of(element)}]) : type.name;
  std::string& example = planned.examples.emplace_back(describe_element(schema, element));
  if (change != Change::updated) return;
  std::string_view separator = ": ";
  zip_properties(before, after, [&](PropertyId id, auto old_value, auto new_value) {
    if (old_value != new_value)
      example.append(std::exchange(separator, ", ")).append(type.property(id).name);
  });
}

void Tally::add_edges(Tally other) {
  for (std::size_t index = 0; index < by_resource.size(); ++index)
    by_resource[index] += other.by_resource[index];
  for (std::size_t type = 0; type < removed_edges.size(); ++type)
    removed_edges[type] += other.removed_edges[type];
  if (by_type && other.by_type) by_type->merge(*other.by_type);
}

Counts Tally::total() const {
  Counts sum;
  for (const Counts& counts : by_resource) sum += counts;
  return sum;
}

}  // namespace reknit
