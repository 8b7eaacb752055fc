#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/chunk.h"
#include "core/schema.h"
#include "core/table_facts.h"
#include "reknit/report.h"

namespace reknit {

enum class ResourceId : std::uint16_t {};

// The resource that holds what was adopted from a target and fits no exclusive owner.
inline constexpr std::string_view adopted_resource_name;

// The resource whose owners are the ids of edges. No manifest can give one this name.
inline constexpr std::string_view edge_id_resource_name = "\xff edge ids";

// Where the last read of a connector ended, in its source's own words.
struct SourcePosition {
  std::string connector;  // Its hash.
  // A sync must read again what an upsert only patched in.
  std::string replaced;
  std::string patched;
  std::string shown;  // The latest, for people.

  bool operator==(const SourcePosition&) const = default;
};

enum class Following : std::uint8_t {
  never,
  follows,
  has_missed_events,  // Only a complete read can tell what they were.
};

struct ResourceEntry {
  std::string name;
  std::string owner_signature;
  std::string manifest;  // The name of the last one that had it, and its mapping there.
  std::uint64_t fingerprint = 0;
  std::uint64_t owners = 0;
  bool is_replaced = false;  // All that it has goes in this epoch, or has gone.
  bool is_free = false;      // It has gone, and another resource may take its id.
  bool is_unread_since_adoption = false;
  std::vector<SourcePosition> positions;
  Following following = Following::never;

  bool operator==(const ResourceEntry&) const = default;
};

struct VertexTotals {
  std::uint64_t in_graph = 0;
  std::uint64_t recorded = 0;       // More than a key that others refer to.
  std::uint64_t lingering = 0;      // Remembered although nothing claims them.
  std::uint64_t built_lookups = 0;  // How many of its lookups have an index.
  bool was_ever_recorded = false;
};

// What the ledger knows apart from owners and elements. Each epoch commits it whole.
struct Catalog {
  std::string ledger_id;
  std::uint64_t epoch = 0;
  Schema schema;
  std::vector<ResourceEntry> resources;
  std::vector<VertexTotals> vertex_totals;
  std::vector<std::uint64_t> edge_totals;
  std::vector<TableChoice> table_choices;
  // Types that no record has used, since an RGMapping had not settled their identity.
  std::vector<std::string> provisional_types;

  // Where the target stood when its last epoch was done, and where it will when the outbox is.
  Checkpoint delivered;
  Checkpoint promised;
  Counts promised_counts;
  // It came from a backup and has promised nothing since, so the target may well be ahead.
  bool is_restored = false;

  // The numbers of the first departure that is remembered, and of the next.
  std::uint64_t first_departure = 0;
  std::uint64_t next_departure = 0;

  ResourceEntry& operator[](ResourceId id) { return resources[index_of(id)]; }
  const ResourceEntry& operator[](ResourceId id) const { return resources[index_of(id)]; }
  std::optional<ResourceId> find_resource(std::string_view name) const;

  // Takes in the manifest's types, keeping all ids. A changed identity needs `rebuilds`, unless
  // it was provisional. Returns whether any type was replaced.
  bool follow_schema(const Schema& wanted, bool rebuilds,
                     const std::vector<std::string>& provisional = {});
  // Takes in the edge types that a read has added to a copy of this schema.
  void add_edge_types(const Schema& grown);
  enum class Renewal : std::uint8_t { never, if_needed, always };
  // As `follow_schema`, for one resource. One that is renewed starts again with no owners.
  ResourceId follow_resource(const std::string& name, const std::string& owner_signature,
                             Renewal renewal);

  std::string pack() const;
  static Catalog unpack(std::string_view bytes);
};

std::string pack_schema(const Schema& schema);
std::string pack_choices(const std::vector<TableChoice>& choices);

}  // namespace reknit
