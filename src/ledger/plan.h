#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/mapping.h"
#include "ledger/catalog.h"
#include "reknit/report.h"

// What a run asks of the ledger, and what it is told in return.
namespace reknit {

enum class RecordId : std::uint64_t;
class Sorter;

struct ResourcePlan {
  ResourceId id{};
  Ownership ownership = Ownership::element;
  std::optional<VertexTypeId> owner_type;  // Set if an owner's key is that of a vertex.
  std::uint16_t place = 0;                 // In the manifest, from 1.
  std::uint64_t fingerprint = 0;
  // No two owners can give values to one of its elements, so upserts need no rank.
  bool stands_alone = false;

  bool is_read_whole = false;  // Whatever it rejected before and does not now is forgotten.
  bool prunes = false;
  // Set if the intake leaves out owners that were read unchanged. Its keys are those not read.
  Sorter* unseen = nullptr;

  // Of change events.
  bool has_versions = false;
  std::optional<RecordId> truncated_by;  // The last that removes all before it.
};

// The id of the resource's owner that is the vertex's own record. Empty if it can have none.
std::string own_owner_id(const ResourcePlan& resource, std::string_view vertex);

struct Deletion {
  std::string vertex;
  bool is_in_target = false;
};

struct EpochPlan {
  std::vector<ResourcePlan> resources;  // All that the manifest has.
  std::set<VertexTypeId> external_types;
  std::vector<Deletion> deletions;
  // Vertices of which no trace may stay. One without its version's id stands for all versions.
  std::set<std::string, std::less<>> erased;
  bool patches = false;
  bool rechecks = false;
  bool retries = false;
  bool rebuilds = false;
  bool adopts = false;
  bool collects_adopted = false;
  // Every resource is pruned, so what the manifest no longer has can go too.
  bool is_complete = false;

  const ResourcePlan* find(ResourceId id) const;
};

// The little that the ledger must ask of the target. See Target for the contracts.
class GraphProbe {
 public:
  virtual ~GraphProbe() = default;
  virtual bool has_vertices(const Schema& schema, VertexTypeId type) = 0;
  virtual std::vector<std::optional<std::string>> find(const Schema& schema, VertexTypeId type,
                                                       const std::vector<std::string>& keys) = 0;
  // Visits each vertex with its packed properties. After a failure it calls `restart` and begins
  // again.
  using VertexVisitor = std::function<void(std::string_view vertex, std::string_view properties)>;
  virtual void scan_vertices(const Schema& schema, VertexTypeId type,
                             const std::function<void()>& restart, const VertexVisitor& visit) = 0;
};

inline constexpr std::size_t keys_per_probe = 2000;

struct Tally {
  Tally() = default;
  Tally(const Catalog& catalog, bool is_for_plan);

  std::vector<Counts> by_resource;
  std::vector<std::uint64_t> pruned_owners;     // By resource.
  std::vector<std::uint64_t> removed_vertices;  // By type.
  std::vector<std::uint64_t> removed_edges;
  std::uint64_t key_only_vertices = 0;
  std::uint64_t disagreeing_vertices = 0;
  // Owners with records in several logs, between which there is no order.
  std::uint64_t scattered_owners = 0;

  // By the type's prefix and the change. Kept only for a plan.
  std::optional<std::map<std::pair<std::uint64_t, Change>, PlannedChange>> by_type;

  // Notes a change to the graph. An update gives the properties before and after.
  void count(const Schema& schema, Change change, std::string_view element, ResourceId resource,
             std::string_view before = {}, std::string_view after = {});
  // Takes in a tally that has counted only edges.
  void add_edges(Tally other);

  Counts& operator[](ResourceId resource) { return by_resource[index_of(resource)]; }
  Counts total() const;
};

}  // namespace reknit
