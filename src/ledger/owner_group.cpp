#include "ledger/owner_group.h"

#include <utility>

#include "core/element.h"
#include "core/lookup.h"

namespace reknit {
namespace {

std::string with_history(std::string_view claims, std::string_view history) {
  std::string joined;
  zip_claims(history, claims, [&](std::string_view earlier, std::string_view later) {
    if (earlier.empty() || later.empty()) {
      joined.append(earlier).append(later);
      return;
    }
    ByteReader old_claim(earlier);
    ByteReader new_claim(later);
    Claim claim = take_claim(new_claim);
    claim.flags = merge_flags(claim.flags, take_claim(old_claim).flags);
    put_claim(joined, claim);
  });
  return joined;
}

}  // namespace

std::string history_in(const Schema& schema, std::string_view claims) {
  std::set<std::string_view> versions;
  ClaimSet history;
  for_each_claim(claims, [&](const Claim& claim) {
    if (is_vertex(claim.element) && !is_lookup(claim.element) && claim.has(claim::declares) &&
        schema[VertexTypeId{type_of(claim.element)}].keeps_versions()) {
      versions.insert(claim.element);
      history.add(claim.element, claim.flags, claim.properties);
    }
    if (!is_edge(claim.element) || claim.has(claim::borrows)) return;
    const EdgeEnds ends = ends_of(schema, claim.element);
    if (!versions.contains(ends.source) && !versions.contains(ends.target)) return;
    history.add(claim.element, claim.flags, claim.properties);
    if (!versions.contains(ends.source))
      history.add(ends.source, claim.has(claim::needs_source) ? claim::awaits : claim::creates);
    if (!versions.contains(ends.target))
      history.add(ends.target, claim.has(claim::needs_target) ? claim::awaits : claim::creates);
  });
  std::string packed;
  history.pack(packed);
  return packed;
}

void read_events(SortedReader& records, Intake& intake, const Schema& schema,
                 const ResourcePlan& resource, const Owner& stored, OwnerGroup& group,
                 std::set<RecordId>& overtaken) {
  std::vector<RecordId> faults;
  Digest content = stored.digest.content;
  group.claims.assign(stored.claims);
  const auto replace = [&](std::string_view claims, std::string_view order) {
    overtaken.insert(faults.begin(), faults.end());
    faults.clear();
    if (resource.has_versions) {
      group.claims = with_history(claims, history_in(schema, group.claims));
    } else {
      group.claims.assign(claims);
    }
    group.order.assign(order);
    group.is_removed = claims.empty();
    const Digest next = group.claims.empty() ? Digest() : content_of(group.claims, order);
    return std::exchange(content, next) != next;
  };
  std::optional<RecordId> truncate = resource.truncated_by;
  const auto apply_truncate = [&] {
    replace({}, {});
    group.records.assign(1, *std::exchange(truncate, std::nullopt));
    group.kept_fields.clear();
  };

  for (; records.has_prefix(group.id); records.next()) {
    const StagedRecord record = StagedRecord::at(records);
    if (truncate && record.id > *truncate) apply_truncate();
    if (record.part == StagedRecord::Part::witness) continue;
    group.kept_fields.assign(record.kept_fields);
    if (record.part == StagedRecord::Part::fault) {
      faults.push_back(record.id);
      continue;
    }
    if (replace(record.claims, record.order)) intake.mark(record.id, Outcome::applied);
    group.records.assign(1, record.id);
    group.line = record.line;
  }
  if (truncate) apply_truncate();
}

}  // namespace reknit
