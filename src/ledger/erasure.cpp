#include "ledger/erasure.h"

#include <algorithm>

#include "core/element.h"
#include "ledger/owner_table.h"

namespace reknit {
namespace {

bool is_erased(const Schema& schema, const EpochPlan& plan, std::string_view element) {
  if (is_edge(element)) {
    const EdgeEnds ends = ends_of(schema, element);
    return is_erased(schema, plan, ends.source) || is_erased(schema, plan, ends.target);
  }
  return is_vertex(element) &&
         (plan.erased.contains(element) || plan.erased.contains(without_version(schema, element)));
}

class Erasure {
 public:
  Erasure(Epoch& epoch, const EpochPlan& plan)
      : epoch_(epoch), schema_(epoch.catalog.schema), plan_(plan) {
    for (const Deletion& deletion : plan.deletions) {
      for (const ResourcePlan& resource : plan.resources)
        deleted_owners_.insert(own_owner_id(resource, deletion.vertex));
    }
  }

  void run() {
    epoch_.departures.forget(plan_.erased);
    touch_edge_ids();
    strip_owners();
    clear_rejects();
    Cursor kept = epoch_.store.cursor(Table::kept);
    for (kept.seek({}); kept.valid(); kept.next()) {
      if (is_concerned(kept.key())) epoch_.writes.erase(Table::kept, kept.key());
    }
  }

 private:
  void strip_owners() {
    OwnerTable table(epoch_);
    Cursor owners = epoch_.store.cursor(Table::owner);
    for (owners.seek({}); owners.valid(); owners.next()) {
      const std::string_view id = owners.key();
      const std::string_view claims = Owner::from(owners.value()).claims;
      // A record that claims only an edge's id may have kept fields of that edge.
      for_each_claim(claims, [&](const Claim& claim) {
        if (erased_ids_.contains(claim.element)) stripped_owners_.emplace(id);
      });
      if (!names_erased(schema_, plan_, claims)) continue;
      stripped_owners_.emplace(id);
      // The later stages retract these, and an owner is written once in an epoch.
      if (deleted_owners_.contains(id) ||
          epoch_.catalog[resource_of(id)].name == edge_id_resource_name) {
        continue;
      }
      strip(table, id, owners.value());
    }
  }

  void strip(OwnerTable& table, std::string_view id, std::string_view row) {
    Owner owner = Owner::from(row);
    std::string rest;
    bool gave_values = false;
    bool has_content = false;
    bool declares = false;
    for_each_claim(owner.claims, [&](const Claim& claim) {
      if (is_erased(schema_, plan_, claim.element)) {
        gave_values = gave_values || (is_vertex(claim.element) && !claim.properties.empty());
        return;
      }
      put_claim(rest, claim);
      has_content = has_content || !is_vertex(claim.element) || !claim.properties.empty() ||
                    claim.has(claim::own);
      declares = declares || claim.has(claim::declares);
    });
    epoch_.changes_owners = true;
    // It was about nothing else, and its own key may be one of the vertex's values.
    if (!has_content && (gave_values || !declares)) return table.write(id, row, nullptr);
    // As after an upsert, reading its records again rewrites it.
    owner.claims = rest;
    owner.supply.trail = {};
    owner.digest.content = content_of(rest, owner.order);
    owner.digest.is_patched = true;
    owner.digest.hash_property.reset();
    table.write(id, row, &owner);
  }

  void touch_edge_ids() {
    Cursor rows = epoch_.store.cursor(Table::edge_id);
    for (rows.seek({}); rows.valid(); rows.next()) {
      ByteReader row(rows.value());
      row.varint();
      if (!names_erased(schema_, plan_, Owner::from(row.sized()).claims)) continue;
      const std::string id =
          std::string{edge_id_mark, 0, 0}.append(rows.key().substr(resource_id_size));
      epoch_.deltas.add(Delta::Kind::touch, id, {});
      erased_ids_.insert(id);
    }
  }

  // The element that an owner stands for. Empty if its key does not tell.
  std::string subject_of(std::string_view id) const {
    const ResourcePlan* resource = plan_.find(resource_of(id));
    const std::string_view key = id.substr(resource_id_size);
    if (resource == nullptr || key.empty()) return {};
    if (resource->ownership == Ownership::element) return std::string(key);
    const bool is_whole_key =
        resource->owner_type && !schema_[*resource->owner_type].keeps_versions();
    return is_whole_key ? make_element(*resource->owner_type, key) : "";
  }

  bool is_concerned(std::string_view id) const {
    const std::string subject = subject_of(id);
    return stripped_owners_.contains(id) ||
           (!subject.empty() && is_erased(schema_, plan_, subject));
  }

  // A reject keeps its value only if that is known to be of something else.
  void clear_rejects() {
    Cursor rows = epoch_.store.cursor(Table::reject);
    for (rows.seek({}); rows.valid(); rows.next()) {
      auto stored = unpack<StoredRejection>(rows.value());
      const std::string subject = subject_of(stored.owner);
      const bool is_stripped = stripped_owners_.contains(stored.owner);
      if (subject.empty() ? is_stripped : is_erased(schema_, plan_, subject)) {
        epoch_.writes.erase(Table::reject, rows.key());
      } else if ((subject.empty() || is_stripped) && !stored.rejection.value.empty()) {
        stored.rejection.value.clear();
        epoch_.writes.put(Table::reject, rows.key(),
                          pack(stored, epoch_of_rejection(rows.value())));
      }
    }
  }

  Epoch& epoch_;
  const Schema& schema_;
  const EpochPlan& plan_;
  std::set<std::string, std::less<>> erased_ids_;
  std::set<std::string, std::less<>> deleted_owners_;
  std::set<std::string, std::less<>> stripped_owners_;
};

}  // namespace

bool names_erased(const Schema& schema, const EpochPlan& plan, std::string_view claims) {
  for (ByteReader in(claims); !plan.erased.empty() && !in.done();) {
    if (is_erased(schema, plan, take_claim(in).element)) return true;
  }
  return false;
}

void erase_traces(Epoch& epoch, const EpochPlan& plan) {
  Erasure(epoch, plan).run();
}

}  // namespace reknit
