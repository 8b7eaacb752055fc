#include <algorithm>
#include <map>
#include <set>

#include "core/element.h"
#include "ledger/epoch.h"
#include "ledger/kept_table.h"
#include "ledger/owner_group.h"
#include "ledger/owner_table.h"
#include "ledger/probe_queue.h"
#include "ledger/trail.h"

namespace reknit {
namespace {

struct Recheck {
  std::string expected_hash;
  OwnerGroup group;
};

// Walks the run's owners and the ledger's side by side, in order of id.
class OwnerMerge {
 public:
  OwnerMerge(Epoch& epoch, const EpochPlan& plan, Intake& intake, GraphProbe& probe)
      : epoch_(epoch),
        schema_(epoch.catalog.schema),
        plan_(plan),
        intake_(intake),
        records_(intake.records()),
        digests_(epoch.store.cursor(Table::digest)),
        owners_(epoch),
        kept_(epoch.store, epoch.writes),
        rechecks_(probe, schema_,
                  [this](const auto&, const Recheck& recheck, const auto& hash) {
                    if (hash != recheck.expected_hash) rewrite(recheck.group);
                  }),
        needs_known_claims_(plan.rechecks || !plan.external_types.empty() ||
                            !epoch.hidden_before.empty()) {}

  void run() {
    for (std::size_t index = 0; index < epoch_.catalog.resources.size(); ++index) {
      const auto id = static_cast<ResourceId>(index);
      const ResourceEntry& entry = epoch_.catalog[id];
      if (const ResourcePlan* resource = plan_.find(id)) {
        merge(*resource);
      } else if (entry.is_replaced || (plan_.is_complete && entry.name != edge_id_resource_name)) {
        merge({.id = id, .ownership = Ownership::by_key, .prunes = true});
        epoch_.catalog[id].is_replaced = true;
      }
    }
    delete_vertices();
    rechecks_.flush();
  }

 private:
  void merge(const ResourcePlan& resource) {
    const std::string prefix = make_owner_id(resource.id);
    held_vertices_.clear();
    skip_to_owner(records_, prefix);
    unseen_.reset();
    if (resource.unseen != nullptr) skip_to_owner(unseen_.emplace(resource.unseen->read()), prefix);
    while (records_.has_prefix(prefix)) {
      const StagedRecord first = StagedRecord::at(records_);
      start_group(resource, first.owner);
      if (resource.prunes) prune_until(resource, group_.id);
      if (intake_.is_event(first.id)) {
        const std::optional<OwnerDigest> stored = take_stored();
        Owner before{.digest = stored.value_or(OwnerDigest())};
        if (stored && resource.has_versions) before = Owner::from(owners_.stored_row(group_.id));
        read_events(records_, intake_, schema_, resource, before, group_, epoch_.overtaken_faults);
        settle(resource, stored);
      } else if (read_group()) {
        settle(resource, take_stored());
      } else {
        owners_.notice_read(group_.id);
        if (!resource.prunes) continue;
        digests_.next();
        kept_.keep(group_.id);
      }
    }
    if (resource.prunes) prune_until(resource, after_prefix(prefix));
  }

  void start_group(const ResourcePlan& resource, std::string_view id) {
    group_.id.assign(id);
    group_.records.clear();
    group_.order.clear();
    group_.text.clear();
    group_.has_fault = group_.is_removed = is_scattered_ = false;
    group_.is_edge_id =
        resource.ownership == Ownership::element && id[resource_id_size] == edge_id_mark;
  }

  std::optional<OwnerDigest> take_stored() {
    if (!digests_.find(group_.id)) return std::nullopt;
    ByteReader in(digests_.value());
    const OwnerDigest stored = OwnerDigest::take(in);
    stored_text_.assign(in.rest());
    digests_.next();
    return stored;
  }

  void settle(const ResourcePlan& resource, const std::optional<OwnerDigest>& stored) {
    if (resource.ownership != Ownership::element && !plan_.patches)
      kept_.set(group_.id, group_.kept_fields);

    if (group_.is_removed && group_.claims.empty()) {
      if (stored) retract(resource, group_.id);
    } else if (group_.has_fault) {
      mark(group_, Outcome::held);
      if (stored && !stored_text_.empty()) owners_.write_digest(group_.id, *stored, {});
      if (group_.is_edge_id) epoch_.held_edge_ids.insert(group_.id);
      if (resource.ownership == Ownership::element)
        held_vertices_.insert(group_.id.substr(resource_id_size));
    } else if (!group_.records.empty()) {
      admit(resource, stored);
    }
  }

  // Returns false if the owner's only record is known, and nothing depends on what it says.
  bool read_group() {
    for (bool is_first = true; records_.has_prefix(group_.id); is_first = false) {
      StagedRecord record = StagedRecord::at(records_);
      group_.text.assign(is_first ? record.text : "");
      if (record.part != StagedRecord::Part::known) {
        add_to_group(record);
        records_.next();
        continue;
      }
      records_.next();
      if (is_first && !records_.has_prefix(group_.id) && !needs_known_claims_) return false;
      const Owner stored = Owner::from(owners_.stored_row(group_.id));
      add_to_group({.id = record.id,
                    .line = record.line,
                    .order = stored.order,
                    .kept_fields = kept_.stored(group_.id),
                    .claims = stored.claims});
      if (is_first && digests_.find(group_.id)) group_.text.assign(text_in(digests_.value()));
    }
    if (group_.records.size() > 1) claim_set_.pack(group_.claims);
    if (is_scattered_) ++epoch_.tally.scattered_owners;
    return true;
  }

  void add_to_group(const StagedRecord& record) {
    group_.kept_fields.assign(record.kept_fields);
    const bool is_first = group_.records.empty() && record.part == StagedRecord::Part::content;
    const bool replaces = !is_first && intake_.replaces_earlier(record.id);
    // In a log, what stands before an invalid record is the owner's last good content.
    if (record.part == StagedRecord::Part::fault && !replaces) group_.has_fault = true;
    if (record.part != StagedRecord::Part::content) return;
    if (replaces && !group_.records.empty()) {
      const RecordId last = group_.records.back();
      is_scattered_ = is_scattered_ || (intake_.replaces_earlier(last) &&
                                        intake_.origin_of(last) != intake_.origin_of(record.id));
      set_records_aside();
    }
    add_content(group_, claim_set_, record);
    if (group_.records.size() == 1) return;
    if (group_.records.size() == 2) {
      trail_.clear();
      trail_.add(intake_.origin_of(group_.records.front()), group_.line, group_.claims);
    }
    trail_.add(intake_.origin_of(record.id), record.line, record.claims);
  }

  void set_records_aside() {
    if (group_.records.size() > 1) claim_set_.pack(group_.claims);  // That empties the set.
    mark(group_, Outcome::ignored);
    group_.records.clear();
    group_.order.clear();
  }

  void admit(const ResourcePlan& resource, const std::optional<OwnerDigest>& stored) {
    Owner owner{.digest = blank_digest(resource, group_),
                .origin = intake_.origin_of(group_.records.front()),
                .line = group_.line,
                .order = group_.order,
                .claims = group_.claims,
                .supply = {epoch_.catalog.epoch, group_.records.size(),
                           intake_.origin_of(group_.records.back()), group_.last_line}};
    if (plan_.patches) {
      patch(resource, stored, owner);
    } else {
      replace(resource, stored, owner);
    }
    if (plan_.rechecks && stored && resource.ownership == Ownership::exclusive) {
      rechecks_.ask(make_element(*resource.owner_type, group_.id.substr(resource_id_size)),
                    {stored->sync_hash(), group_});
    }
    owners_.notice_read(group_.id);
    if (owners_.show_hidden_vertices(group_.claims, resource.id)) mark(group_, Outcome::applied);
    epoch_.note_external_vertices(plan_, group_.claims, resource.id);
  }

  void replace(const ResourcePlan& resource, const std::optional<OwnerDigest>& stored,
               Owner& owner) {
    OwnerDigest& digest = owner.digest;
    fill_digest(digest, schema_, resource, group_);
    owner.text = group_.text;
    if (stored == digest) {
      if (stored_text_ != owner.text) owners_.write_digest(group_.id, digest, owner.text);
      return;
    }
    if (!stored || stored->content != digest.content || stored->mapping != digest.mapping ||
        stored->is_patched) {
      mark(group_, Outcome::applied);
    }
    epoch_.changes_owners = true;
    owner.supply.trail = trail_.pack(owner);
    owners_.write(group_.id, stored ? owners_.stored_row(group_.id) : "", &owner);
  }

  void patch(const ResourcePlan& resource, const std::optional<OwnerDigest>& stored, Owner& owner) {
    const std::string_view old_row = stored ? owners_.stored_row(group_.id) : "";
    const Owner old = Owner::from(old_row);
    const std::string patched =
        patch_claims(old.claims, owner.claims, resource.stands_alone ? 0 : epoch_.catalog.epoch);
    std::string content;
    claim_set_.add_all(patched);
    claim_set_.pack(content);

    owner.supply.keeps_earlier = stored && content != owner.claims;
    owner.claims = patched;
    if (owner.order.empty()) owner.order = old.order;
    OwnerDigest& digest = owner.digest;
    digest.content = content_of(content, owner.order);
    digest.is_patched = resource.ownership == Ownership::exclusive || patched != content;
    digest.is_adopted = plan_.adopts && (!stored || stored->is_adopted);
    if (stored) digest.mapping = stored->mapping;
    if (stored == digest && patched == old.claims) return;

    const bool is_changed = !stored || stored->content != digest.content;
    if (is_changed) mark(group_, Outcome::applied);
    if (is_changed || stored->hash_property) epoch_.changes_owners = true;
    if (!owner.supply.keeps_earlier && !plan_.adopts) owner.supply.trail = trail_.pack(owner);
    owners_.write(group_.id, old_row, &owner);
  }

  void prune_until(const ResourcePlan& resource, std::string_view limit) {
    if (!unseen_) return prune_between(resource, make_owner_id(resource.id), limit);
    for (; unseen_->valid() && unseen_->key() < limit; unseen_->next())
      prune_between(resource, unseen_->key(), after_prefix(unseen_->key()));
  }

  void prune_between(const ResourcePlan& resource, std::string_view first, std::string_view limit) {
    kept_.prune_until(first, limit);
    for (digests_.seek(first); digests_.valid() && digests_.key() < limit; digests_.next()) {
      const std::string_view id = digests_.key();
      ByteReader in(digests_.value());
      if (OwnerDigest::take(in).is_adopted && !plan_.collects_adopted && !resource.truncated_by)
        continue;
      bool counts = true;
      if (resource.ownership == Ownership::element) {
        const std::string_view element = id.substr(resource_id_size);
        if (is_edge_of_held_vertex(element)) continue;
        counts = element.front() == edge_id_mark ||
                 element_type(schema_, element).status == TypeStatus::current;
      }
      if (counts) ++epoch_.tally.pruned_owners[index_of(resource.id)];
      retract(resource, id);
    }
  }

  void retract(const ResourcePlan& resource, std::string_view id) {
    epoch_.changes_owners = true;
    const std::string_view row = owners_.stored_row(id);
    if (!resource.has_versions) return owners_.write(id, row, nullptr);
    Owner remnant = Owner::from(row);
    const std::string history = history_in(schema_, remnant.claims);
    remnant.claims = history;
    remnant.order = remnant.supply.trail = {};
    remnant.digest.content = content_of(history, {});
    remnant.digest.hash_property.reset();
    remnant.digest.is_remnant = true;
    owners_.write(id, row, history.empty() ? nullptr : &remnant);
  }

  // The invalid record may have been about to move this edge.
  bool is_edge_of_held_vertex(std::string_view element) const {
    if (held_vertices_.empty() || !is_edge(element)) return false;
    const EdgeEnds ends = ends_of(schema_, element);
    return held_vertices_.contains(ends.source) || held_vertices_.contains(ends.target);
  }

  void delete_vertices() {
    std::map<std::string_view, std::pair<bool, ResourceId>> deleted;  // In target; who is credited.
    for (const Deletion& deletion : plan_.deletions)
      deleted[deletion.vertex].first = deletion.is_in_target;
    for (const ResourcePlan& resource : plan_.resources) {
      OwnerTable owners(epoch_);  // Its cursors only go forward.
      for (auto& [vertex, note] : deleted) {
        const std::string id = own_owner_id(resource, vertex);
        if (id.empty()) continue;
        const std::string_view row = owners.stored_row(id);
        if (row.empty()) continue;
        epoch_.changes_owners = true;
        note.second = resource.id;
        owners.write(id, row, nullptr);
      }
    }
    for (const auto& [vertex, note] : deleted) {
      epoch_.hidden_after.add(vertex);
      epoch_.deltas.add(note.first ? Delta::Kind::expel : Delta::Kind::touch, vertex, note.second);
    }
  }

  void rewrite(const OwnerGroup& group) {
    mark(group, Outcome::applied);
    owners_.rewrite(group.claims, resource_of(group.id));
  }

  void mark(const OwnerGroup& group, Outcome outcome) {
    // What becomes of a record that claims an edge's id is up to the id's own owner.
    if (outcome == Outcome::applied && group.is_edge_id) return;
    for (const RecordId record : group.records) intake_.mark(record, outcome);
  }

  Epoch& epoch_;
  const Schema& schema_;
  const EpochPlan& plan_;
  Intake& intake_;

  SortedReader records_;
  std::optional<SortedReader> unseen_;
  Cursor digests_;
  OwnerTable owners_;
  KeptTable kept_;
  ProbeQueue<Recheck> rechecks_;
  const bool needs_known_claims_;

  OwnerGroup group_;
  bool is_scattered_ = false;
  std::string stored_text_;
  ClaimSet claim_set_;
  TrailWriter trail_;

  std::set<std::string> held_vertices_;
};

}  // namespace

void merge_owners(Epoch& epoch, const EpochPlan& plan, Intake& intake, GraphProbe& probe) {
  OwnerMerge(epoch, plan, intake, probe).run();
}

}  // namespace reknit
