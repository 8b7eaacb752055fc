// Records claim only the id of an edge that has one. The edge itself belongs to an owner named
// after the id, which exists while any record claims it. So a revision can move an edge whose
// other records are not read, and a conflict leaves it as it was.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "core/element.h"
#include "core/properties.h"
#include "ledger/epoch.h"
#include "ledger/erasure.h"
#include "ledger/owner_table.h"

namespace reknit {

// Outlives the edge.
struct EdgeIdRow {
  std::int64_t claims = 0;
  std::string owner;  // The packed Owner that holds the id's edge, or the memory of the last.
};

void fields(auto& archive, EdgeIdRow& row) {
  archive(row.claims, row.owner);
}

namespace {

// That of an edge which was adopted from the target.
constexpr std::uint64_t no_mapping = 0;

Claim edge_in(std::string_view claims) {
  Claim last;
  for_each_claim(claims, [&](const Claim& claim) {
    if (!claim.has(claim::mirrors)) last = claim;
  });
  return last;
}

bool is_rejected_without_ends(const Claim& edge) {
  return edge.has(claim::rejects) ||
         claim::rule_in(edge.flags, claim::End::source) == OnAmbiguous::error ||
         claim::rule_in(edge.flags, claim::End::target) == OnAmbiguous::error;
}

bool is_same_edge(const Claim& left, const Claim& right) {
  return left.element == right.element && left.properties == right.properties;
}

// Empty if the edge has none, which precedes all revisions.
std::string_view revision_of(const Schema& schema, const Claim& edge) {
  const auto revision = schema[EdgeTypeId{type_of(edge.element)}].revision;
  for (PropertyReader property(edge.properties); property.valid(); property.next()) {
    if (property.id() == revision) return property.value();
  }
  return {};
}

std::optional<long double> number_in(std::string_view packed) {
  if (packed.empty()) return std::nullopt;
  Value value;
  ByteReader in(packed);
  read_value(in, value);
  if (value.kind == ValueKind::integer) return value.integer;
  if (value.kind == ValueKind::real) return value.real;
  long double number = 0;
  const char* const end = value.text.data() + value.text.size();
  const auto [stop, error] =
      std::from_chars(value.text.data(), end, number, std::chars_format::fixed);
  const bool is_number = error == std::errc() && stop == end && std::isfinite(number);
  return is_number ? std::optional(number) : std::nullopt;
}

// A CSV file gives an untyped revision as text, and 10 must still follow 9.
int compare_revisions(const EdgeType& type, std::string_view left, std::string_view right) {
  const bool is_untyped = type.property(*type.revision).type == PropertyType::untyped;
  const auto first = is_untyped ? number_in(left) : std::nullopt;
  const auto second = first ? number_in(right) : std::nullopt;
  if (!second) return left.compare(right);
  return *first < *second ? -1 : *first > *second ? 1 : 0;
}

std::string differing_fields(const Schema& schema, const Claim& first, const Claim& second) {
  const auto facts_of = [&](const Claim& edge) {
    std::map<std::string, std::string> facts;
    const ElementType& type = element_type(schema, edge.element);
    const EdgeEnds ends = ends_of(schema, edge.element);
    facts["relation"] = type.name;
    facts["source"] = ends.source;
    facts["target"] = ends.target;
    for (PropertyReader property(edge.properties); property.valid(); property.next()) {
      facts[type.property(property.id()).name] = property.value();
    }
    return facts;
  };
  auto left = facts_of(first);
  auto right = facts_of(second);
  for (const auto& fact : right) left.try_emplace(fact.first);
  std::string names;
  for (const auto& [name, value] : left) {
    if (right[name] != value) names += (names.empty() ? "" : ", ") + name;
  }
  return names;
}

// Long values become their hashes, which is enough to tell what differs.
std::string abridged(const Schema& schema, const Claim& edge) {
  constexpr std::size_t longest_value_bytes = 40;  // Enough for whatever may become a revision.
  const auto revision = schema[EdgeTypeId{type_of(edge.element)}].revision;
  std::string properties;
  for (PropertyReader property(edge.properties); property.valid(); property.next()) {
    const bool stays = property.value().size() <= longest_value_bytes || property.id() == revision;
    put_property(properties, property.id(), stays ? property.value() : "");
    if (!stays) put_integer(properties, static_cast<std::int64_t>(hash_of(property.value())));
  }
  return properties;
}

// Whether any record with the id of this edge could be turned away for it.
bool can_bar_others(const Schema& schema, const Claim& edge) {
  const EdgeType& own = schema[EdgeTypeId{type_of(edge.element)}];
  return !own.id || std::ranges::any_of(schema.edges, [&](const EdgeType& type) {
    return type.id && type.property(*type.id).name == own.property(*own.id).name &&
           (type.revision || !type.replaces_on_conflict);
  });
}

// What an id keeps of an owner whose edge is gone: only what a verdict on a later record needs.
std::string memory_of(const Schema& schema, const Owner& owner) {
  Claim edge = edge_in(owner.claims);
  if (edge.element.empty() || !can_bar_others(schema, edge)) return {};
  const std::string properties = abridged(schema, edge);
  edge.properties = properties;
  std::string claims;
  put_claim(claims, edge);
  std::string row;
  Owner{.digest = owner.digest, .origin = owner.origin, .line = owner.line, .claims = claims}.put(
      row);
  return row;
}

class EdgeIds {
 public:
  EdgeIds(Epoch& epoch, const EpochPlan& plan, Intake& intake, ResourceId holder)
      : epoch_(epoch),
        schema_(epoch.catalog.schema),
        plan_(plan),
        intake_(intake),
        prefix_(make_owner_id(holder)),
        owners_(epoch),
        rows_(epoch.store.cursor(Table::edge_id)),
        records_(intake.records()),
        deltas_(epoch.deltas.edge_ids().read()) {}

  void run() {
    skip_to_owner(records_, prefix_);
    while (records_.has_prefix(prefix_) || deltas_.valid()) {
      std::string id =
          deltas_.valid() ? prefix_ + std::string(key_of(deltas_.key())) : after_prefix(prefix_);
      if (records_.valid() && records_.key() < id) id = StagedRecord::at(records_).owner;
      settle(id);
    }
  }

 private:
  // One id's records in this run.
  struct Hearing {
    std::string owner;  // As the records so far leave it.
    bool is_memory = false;
    bool may_be_corrected = false;
    bool is_confirmed = false;  // Some record says what `owner` does.
    std::vector<RecordId> changers;
    std::set<std::string> records_seen;
  };

  void settle(const std::string& id) {
    const std::string stored(rows_.find(id) ? rows_.value() : "");
    EdgeIdRow row = stored.empty() ? EdgeIdRow() : unpack<EdgeIdRow>(stored);
    bool is_rewritten = false;
    for (; deltas_.valid() && key_of(deltas_.key()) == id.substr(resource_id_size);
         deltas_.next()) {
      const Delta::Kind kind = Delta::at(deltas_).kind;
      // What a replaced resource claimed was counted under the holder that went with it.
      if (plan_.rebuilds && kind == Delta::Kind::drop_declaration) continue;
      if (kind == Delta::Kind::add_declaration) ++row.claims;
      if (kind == Delta::Kind::drop_declaration) --row.claims;
      is_rewritten = is_rewritten || kind == Delta::Kind::rewrite;
    }

    const Owner first = Owner::from(row.owner);
    Hearing hearing{.owner = row.owner};
    // An edge that was turned away for a missing end has not taken its id.
    hearing.may_be_corrected =
        is_rejected_without_ends(edge_in(first.claims)) && owners_.lacks_ends(id);
    const std::string_view old_row = owners_.stored_row(id);
    hearing.is_memory = old_row.empty() && !row.owner.empty();
    if (plan_.adopts) adopt(id, Owner::from(old_row), hearing);
    for (; records_.has_prefix(id); records_.next()) hear(StagedRecord::at(records_), hearing);

    const Owner owner = Owner::from(hearing.owner);
    const bool exists = row.claims > 0 && (hearing.is_confirmed || !old_row.empty()) &&
                        !names_erased(schema_, plan_, owner.claims);
    const bool changes =
        exists == old_row.empty() || (exists && Owner::from(old_row).claims != owner.claims);
    bool is_applied = changes;
    if (changes) owners_.write(id, old_row, exists ? &owner : nullptr);
    if (exists && hearing.is_confirmed) {
      owners_.notice_read(id);
      is_applied = owners_.show_hidden_vertices(owner.claims, owner.digest.resource) || is_applied;
      epoch_.note_external_vertices(plan_, owner.claims, owner.digest.resource);
    }
    if (exists && is_rewritten) owners_.rewrite(owner.claims, owner.digest.resource);
    for (const RecordId record : hearing.changers) {
      if (is_applied) intake_.mark(record, Outcome::applied);
    }

    if (!exists) hearing.owner = plan_.erased.empty() ? memory_of(schema_, owner) : "";
    const Owner next = Owner::from(hearing.owner);
    if (next.claims != first.claims || next.digest != first.digest) row.owner = hearing.owner;
    const bool is_worth_keeping = row.claims > 0 || !row.owner.empty();
    if (const std::string packed = is_worth_keeping ? pack(row) : ""; packed != stored) {
      epoch_.writes.put(Table::edge_id, id, packed);
      epoch_.changes_owners = true;
    }
  }

  // The id takes all the edges that have it in the target, until a record says which it stands for.
  void adopt(const std::string& id, const Owner& stored, Hearing& hearing) {
    if (!records_.has_prefix(id)) return;
    const RecordId first = StagedRecord::at(records_).id;
    ClaimSet edges;
    edges.add_all(stored.claims);
    for (; records_.has_prefix(id); records_.next())
      edges.add_all(StagedRecord::at(records_).claims);
    std::string claims;
    edges.pack(claims);
    hearing.owner.clear();
    Owner{.digest = {.mapping = no_mapping, .resource = intake_.resource_of(first)},
          .origin = intake_.origin_of(first),
          .claims = claims,
          .supply = {epoch_.catalog.epoch}}
        .put(hearing.owner);
    hearing.is_confirmed = true;
  }

  // Where each element is its own owner, a fault in another of the record's holds back only that.
  bool is_held(const StagedRecord& record) const {
    const ResourceId resource = intake_.resource_of(record.id);
    if (plan_.find(resource)->ownership != Ownership::element)
      return intake_.outcome_of(record.id) == Outcome::held;
    const std::string id =
        std::string{edge_id_mark, 0, 0}.append(record.owner.substr(resource_id_size));
    return epoch_.held_edge_ids.contains(make_owner_id(resource, id));
  }

  void hear(const StagedRecord& record, Hearing& hearing) {
    if (is_held(record)) return;
    const ResourceId resource = intake_.resource_of(record.id);
    const Owner given{
        .digest = {.mapping = plan_.find(resource)->fingerprint, .resource = resource},
        .origin = intake_.origin_of(record.id),
        .line = record.line,
        .claims = record.claims,
        .supply = {epoch_.catalog.epoch}};
    const Owner current = Owner::from(hearing.owner);
    Claim edge = edge_in(given.claims);
    const std::string as_remembered = hearing.is_memory ? abridged(schema_, edge) : "";
    if (hearing.is_memory) edge.properties = as_remembered;
    const Claim known = edge_in(current.claims);
    // Under a new mapping the same record may well give another edge.
    const bool is_remapped =
        current.digest.mapping != given.digest.mapping &&
        (current.digest.resource == resource || current.digest.mapping == no_mapping);
    const bool is_replay = is_same_edge(edge, known);

    if (!is_replay && !hearing.owner.empty()) {
      const EdgeType& type = schema_[EdgeTypeId{type_of(edge.element)}];
      const int order = type.revision ? compare_revisions(type, revision_of(schema_, edge),
                                                          revision_of(schema_, known))
                                      : 0;
      const bool is_open = (hearing.may_be_corrected || is_remapped) && !hearing.is_confirmed;
      if (order < 0 && !(hearing.may_be_corrected && is_open))
        return intake_.mark(record.id, Outcome::ignored);
      if (order == 0 && !is_open && !type.replaces_on_conflict) {
        return reject(record, type, differing_fields(schema_, known, edge), current, hearing);
      }
    }
    if (!hearing.records_seen.emplace(record.order).second && is_replay) {
      return intake_.mark_as_repeat(record.id);
    }
    if (!is_replay || !hearing.is_confirmed) hearing.changers.push_back(record.id);
    if (std::exchange(hearing.is_memory, false) || !is_replay ||
        (is_remapped && !hearing.is_confirmed)) {
      hearing.owner.clear();
      given.put(hearing.owner);
    }
    hearing.is_confirmed = true;
  }

  void reject(const StagedRecord& record, const EdgeType& type, const std::string& fields,
              const Owner& first, const Hearing& hearing) {
    const std::string position = position_of(first.origin, first.line);
    intake_.add_conflict(
        record,
        {type.property(type.id.value()).name,
         fmt::format("{} gave this id to an edge that differs in: {}; give this one a new id{}",
                     hearing.is_confirmed ? position : "an earlier run, at " + position + ",",
                     fields,
                     type.revision ? " or a higher revision" : ", or set `on_conflict: replace`")});
  }

  Epoch& epoch_;
  const Schema& schema_;
  const EpochPlan& plan_;
  Intake& intake_;
  std::string prefix_;
  OwnerTable owners_;
  Cursor rows_;
  SortedReader records_;
  SortedReader deltas_;
};

// The ids of a holder that a rebuild has replaced. The owner merge has retracted their edges.
void forget_replaced_ids(Epoch& epoch) {
  Cursor rows = epoch.store.cursor(Table::edge_id);
  for (std::size_t index = 0; index < epoch.catalog.resources.size(); ++index) {
    if (!epoch.catalog.resources[index].is_replaced) continue;
    const std::string prefix = make_owner_id(static_cast<ResourceId>(index));
    for (rows.seek(prefix); rows.has_prefix(prefix); rows.next())
      epoch.writes.erase(Table::edge_id, rows.key());
  }
}

}  // namespace

void settle_edge_ids(Epoch& epoch, const EpochPlan& plan, Intake& intake) {
  const auto holder = epoch.catalog.find_resource(edge_id_resource_name);
  if (!holder) return;
  forget_replaced_ids(epoch);
  EdgeIds(epoch, plan, intake, *holder).run();
  epoch.deltas.edge_ids().clear();
}

}  // namespace reknit
