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

// Takes an owner's change events off the reader, each in the place of the one before, and marks
// those that change it. Adds to `overtaken` the invalid ones that no longer matter.
void read_events(SortedReader& records, Intake& intake, const Schema& schema,
                 const ResourcePlan& resource, const Owner& stored, OwnerGroup& group,
                 std::set<RecordId>& overtaken);

// The claims that no event withdraws: those on versions, on their edges and on the other ends.
std::string history_in(const Schema& schema, std::string_view claims);

}  // namespace reknit
