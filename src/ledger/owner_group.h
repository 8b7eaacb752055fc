#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ledger/intake.h"
#include "ledger/owner.h"
#include "ledger/plan.h"

namespace reknit {

// A run's records for one owner, folded.
struct OwnerGroup {
  std::string id;
  std::vector<RecordId> records;  // Those that make up its content.
  bool has_fault = false;
  bool is_edge_id = false;
  bool is_removed = false;  // Its row is gone, and `claims` holds only what outlives that.
  std::uint64_t line = 0;
  std::uint64_t last_line = 0;
  std::string order;
  std::string claims;
  std::string kept_fields;
  std::string text;  // As in Owner.
};

// Adds a valid record. Once there are several, `claims` holds what they say, until it is packed
// into the group.
inline void add_content(OwnerGroup& group, ClaimSet& claims, const StagedRecord& record) {
  group.records.push_back(record.id);
  if (record.order > group.order) group.order.assign(record.order);
  if (group.records.size() == 1) {
    group.line = record.line;
    group.claims.assign(record.claims);
    return;
  }
  group.last_line = record.line;
  if (group.records.size() == 2) claims.add_all(group.claims);
  claims.add_all(record.claims);
}

// All of an owner's digest that its claims have no part in.
inline OwnerDigest blank_digest(const ResourcePlan& resource, const OwnerGroup& group) {
  return {.mapping = resource.fingerprint,
          .resource = resource.id,
          .place = resource.place,
          .is_remnant = group.is_removed};
}

// Makes it the digest of an owner that the group replaces.
inline void fill_digest(OwnerDigest& digest, const Schema& schema, const ResourcePlan& resource,
                        const OwnerGroup& group) {
  digest.content = content_of(group.claims, group.order);
  if (resource.ownership == Ownership::exclusive && !digest.is_remnant)
    digest.hash_property = schema[*resource.owner_type].sync_hash();
}

// Takes an owner's change events off the reader, each in the place of the one before, and marks
// those that change it. Adds to `overtaken` the invalid ones that no longer matter.
void read_events(SortedReader& records, Intake& intake, const Schema& schema,
                 const ResourcePlan& resource, const Owner& stored, OwnerGroup& group,
                 std::set<RecordId>& overtaken);

// The claims that no event withdraws: those on versions, on their edges and on the other ends.
std::string history_in(const Schema& schema, std::string_view claims);

}  // namespace reknit
