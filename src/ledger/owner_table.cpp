#include "ledger/owner_table.h"

#include <set>

#include "core/lookup.h"
#include "ledger/waiting.h"

namespace reknit {

OwnerTable::OwnerTable(Epoch& epoch)
    : epoch_(epoch),
      owners_(epoch.store.cursor(Table::owner)),
      missing_(epoch.store.cursor(Table::missing)) {}

std::string_view OwnerTable::stored_row(std::string_view id) {
  return owners_.find(id) ? owners_.value() : std::string_view();
}

void OwnerTable::write(std::string_view id, std::string_view old_row, const Owner* owner) {
  row_.clear();
  if (owner == nullptr) {
    epoch_.writes.erase(Table::digest, id);
    epoch_.writes.erase(Table::owner, id);
  } else {
    write_digest(id, owner->digest, owner->text);
    row_.clear();
    owner->put(row_);
    epoch_.writes.put(Table::owner, id, row_);
  }
  std::uint64_t& owners = epoch_.catalog[resource_of(id)].owners;
  owners = owners + (row_.empty() ? 0 : 1) - (old_row.empty() ? 0 : 1);

  const Owner before = Owner::from(old_row);
  const Owner after = owner != nullptr ? *owner : Owner();
  epoch_.deltas.diff(id, before, after, Deltas::Part::vertices);
  if (awaits_any(before.claims) || awaits_any(after.claims)) {
    post_changed_owner(epoch_, id, old_row, row_);
  } else {
    epoch_.deltas.diff(id, before, after, Deltas::Part::edges);
  }
}

void OwnerTable::write_digest(std::string_view id, const OwnerDigest& digest,
                              std::string_view text) {
  row_.clear();
  digest.put(row_);
  epoch_.writes.put(Table::digest, id, row_.append(text));
}

bool OwnerTable::lacks_ends(std::string_view id) {
  return missing_.find(id) && has_missing_ends(missing_.value());
}

void OwnerTable::notice_read(std::string_view id) {
  if (!lacks_ends(id)) return;
  std::set<std::string> vertices;
  for (const MissingEnd& end : unpack<WaitingRow>(missing_.value()).ends) {
    if (vertices.insert(end.vertex).second)
      epoch_.deltas.add_wait(Delta::Kind::ask, end.vertex, id);
  }
}

bool OwnerTable::show_hidden_vertices(std::string_view claims, ResourceId resource) {
  if (epoch_.hidden_before.empty()) return false;
  bool shows = false;
  for_each_claim(claims, [&](const Claim& claim) {
    if (!is_vertex(claim.element) ||
        !epoch_.hidden_before.hides(epoch_.catalog.schema, claim.element))
      return;
    epoch_.hidden_after.erase(claim.element);
    epoch_.deltas.add(Delta::Kind::touch, claim.element, resource);
    shows = true;
  });
  return shows;
}

void OwnerTable::rewrite(std::string_view claims, ResourceId resource) {
  for_each_claim(claims, [&](const Claim& claim) {
    bool is_written = !is_vertex(claim.element) || claim.has(claim::creates | claim::declares);
    if (is_edge(claim.element)) {
      const EdgeEnds ends = ends_of(epoch_.catalog.schema, claim.element);
      is_written = !is_lookup(ends.source) && !is_lookup(ends.target);
    }
    if (is_written) epoch_.deltas.add(Delta::Kind::rewrite, claim.element, resource);
  });
}

}  // namespace reknit
