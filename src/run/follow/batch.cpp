#include "run/follow/batch.h"

#include <algorithm>

#include "core/hash.h"
#include "run/follow/routes.h"

namespace reknit::follow {
namespace {

using Kind = events::Event::Kind;
using Is = RowState::Is;

// What one event may take away from the graph is not known before the ledger is read.
constexpr std::size_t least_rows_per_event = 2;

}  // namespace

Casting::Casting(Writer& writer, Warn warn)
    : binding(writer.bind()),
      relations(binding.catalog.schema,
                [&writer](const Schema& schema) { writer.target().check_names(schema); }),
      catalog(binding.catalog),
      limits_(writer.limits()),
      warn_(std::move(warn)),
      casters_(binding.pipelines.size()) {
  for (std::size_t resource = 0; resource < casters_.size(); ++resource) {
    binding.plan.resources[resource].has_versions =
        makes_versions(binding.pipelines[resource], catalog.schema);
  }
}

RowCaster& Casting::caster_of(std::size_t resource) {
  std::unique_ptr<RowCaster>& caster = casters_[resource];
  if (!caster) {
    caster = std::make_unique<RowCaster>(binding.pipelines[resource], catalog.schema, relations,
                                         limits_, warn_);
  }
  return *caster;
}

void Casting::warn_of_notices() const {
  CastNotices notices;
  for (const auto& caster : casters_) {
    if (caster) notices.merge(caster->notices());
  }
  for (const std::string& warning : notices.warnings(catalog.schema)) warn_(warning);
}

Batch::Batch(Writer& writer, Casting& casting, std::size_t memory_bytes)
    : writer_(writer),
      casting_(casting),
      plan_(casting.binding.plan),
      intake_(writer.staging().scratch(), Intake::Keeps::nothing),
      staged_(intake_, casting.catalog),
      recent_(writer.staging().scratch(), memory_bytes),
      lanes_(casting.binding.pipelines.size()) {}

bool Batch::is_full() const {
  const TargetLimits usual = writer_.target().limits();
  return rows_ >= usual.epoch_chunks * writer_.pacer().evened(usual.chunk_rows) ||
         bytes_ >= usual.epoch_chunks * usual.chunk_bytes || recent_.is_nearly_full();
}

void Batch::add(const events::Event& event, std::size_t resource) {
  ResourcePlan& plan = plan_.resources[resource];
  Lane& lane = lanes_[resource];
  if (lane.block == nullptr || lane.block->origin != event.origin) {
    lane.block = &intake_.add_block(plan.id, plan.ownership, event.origin);
    lane.block->log = {.replaces_earlier = true, .continues = true, .is_events = true};
  }
  const Step step{event,
                  plan,
                  lane,
                  casting_.caster_of(resource),
                  event.transaction.empty() ? 0 : hash_of(event.transaction) | 1,
                  plan.has_versions && plan.ownership == Ownership::element};
  rows_ += least_rows_per_event;
  bytes_ += event.after.size();
  recent_.make_room(event.after.size());

  if (event.kind == Kind::malformed) return reject(step, event.rejection);
  Following& following = casting_.binding.catalog[plan.id].following;
  if (following == Following::never) following = Following::follows;
  if (event.kind != Kind::remove && event.kind != Kind::truncate) return add_row(step);
  if (step.is_append_only) return staged_.ignore(*lane.block, event.line);
  if (event.kind == Kind::remove) return add_removal(step);
  plan.truncated_by = staged_.add_event(*lane.block, Outcome::applied);
  plan.prunes = plan.is_read_whole = true;
  ++lane.truncates;
}

void Batch::reject(const Step& step, Rejection rejection) {
  // Any part of what could not be read may be a sensitive field's.
  const auto has_secrets = [](const Pipeline& pipeline) {
    return !pipeline.sensitive_fields.empty();
  };
  const std::vector<Pipeline>& pipelines = casting_.binding.pipelines;
  if (std::any_of(pipelines.begin(), pipelines.end(), has_secrets)) rejection.value.clear();
  staged_.add(*step.lane.block, step.event.line,
              {.rejection = std::move(rejection), .has_unreadable_key = true}, {});
}

void Batch::add_removal(const Step& step) {
  const CastRecord& found = step.caster.owner_of(step.event.before);
  const std::string_view owner = step.caster.owner_key_in(found);
  if (owner.empty() && !found.rejection) return staged_.ignore(*step.lane.block, step.event.line);
  if (owner.empty()) {
    Rejection rejection = *found.rejection;
    rejection.reason += "; a delete needs the whole `sync` key in `before`";
    return reject(step, std::move(rejection));
  }
  const bool is_left_empty = depart(step, owner);
  const RecordId id =
      staged_.add_event(*step.lane.block, is_left_empty ? Outcome::unchanged : Outcome::applied);
  if (is_left_empty) staged_.remove_owner(*step.lane.block, id, owner);
}

void Batch::add_row(const Step& step) {
  const events::Event& event = step.event;
  RowCaster& caster = step.caster;
  const bool has_old_row = event.kind == Kind::update && !event.before.empty();
  const std::string old_owner(has_old_row && !step.is_append_only
                                  ? caster.owner_key_in(caster.owner_of(event.before))
                                  : "");
  if (event.kind == Kind::update && !has_old_row && step.plan.ownership == Ownership::by_content) {
    return reject(step, {.reason = "under `key: all` an update needs the old row in `before`; give "
                                   "the table REPLICA IDENTITY FULL"});
  }

  caster.take(event.after, event.origin, event.line);
  const bool lacks_values = !caster.unchanged_field().empty();
  const CastRecord* cast = lacks_values ? nullptr : &caster.cast();
  // A row that a filter drops must still take the place of its last version.
  const bool is_dropped = cast == nullptr || cast->is_skipped ||
                          (step.plan.ownership == Ownership::element && cast->claims.empty());
  const std::string owner(caster.owner_key_in(is_dropped ? caster.owner_of(event.after) : *cast));
  const bool has_moved = !old_owner.empty() && old_owner != owner;
  const bool empties_old_key = has_moved && depart(step, old_owner);
  if (lacks_values) {
    fill_unchanged(step, owner, has_moved);
    cast = &caster.cast();
  }

  const std::string_view kept = caster.kept_of(*cast);
  Intake::Block& block = *step.lane.block;
  const RecordId id = staged_.add(block, event.line, *cast, {kept, event.identity});
  for_each_claim(cast->claims, [&](const Claim&) { ++rows_; });
  if (empties_old_key) staged_.remove_owner(block, id, old_owner);
  if (owner.empty() || step.is_append_only) return;
  if (cast->claims.empty() && !cast->rejection && step.plan.ownership == Ownership::element)
    staged_.remove_owner(block, id, owner);
  if (cast->is_skipped) staged_.remove_owner(block, id, owner, kept);

  RecentRow& row = recent(step, owner);
  if (has_moved || event.kind == Kind::create) {
    row.displaced = std::move(row.now);
    row.displaced_in = step.transaction;
  }
  row.now = {Is::here, lacks_values ? row_ : event.after};
}

// A changed key comes as one event, or as a delete and a create that were logged as one.
void Batch::fill_unchanged(const Step& step, std::string_view owner, bool has_moved) {
  const events::Event& event = step.event;
  const auto fill_from = [&](std::string_view other_owner, const RowState& state) {
    const std::optional<std::string> fields = fields_of(step, other_owner, state);
    row_ = step.caster.filled_from(fields.value_or(""));
    step.caster.take(row_, event.origin, event.line);
  };
  const Lane& lane = step.lane;
  const bool follows_delete = event.kind == Kind::create && !lane.departed_owner.empty() &&
                              lane.departed_with == hash_of(event.transaction, event.log_position);
  // A new key has a row already only if the event comes again, or after a load. That row is then
  // the one that moved, and the old key may be another's.
  fill_from(owner, owner.empty() ? RowState{Is::gone} : recent(step, owner).now);
  if (has_moved || follows_delete) fill_from(lane.departed_owner, lane.departed);
}

bool Batch::depart(const Step& step, std::string_view owner) {
  RecentRow& row = recent(step, owner);
  const bool has_two = step.transaction != 0 && row.displaced_in == step.transaction &&
                       fields_of(step, owner, row.displaced).has_value();
  step.lane.departed_owner = owner;
  step.lane.departed = std::exchange(has_two ? row.displaced : row.now, {Is::gone});
  step.lane.departed_with = hash_of(step.event.transaction, step.event.log_position);
  return !has_two;
}

RecentRow& Batch::recent(const Step& step, std::string_view owner) {
  recent_key_ = make_owner_id(step.plan.id);
  put_varint(recent_key_, step.lane.truncates);
  return recent_.at(recent_key_.append(owner),
                    step.lane.truncates > 0 ? Is::gone : Is::as_in_ledger);
}

// Nothing if there is no such row.
std::optional<std::string> Batch::fields_of(const Step& step, std::string_view owner,
                                            const RowState& state) const {
  if (state.is != Is::as_in_ledger)
    return state.is == Is::here ? std::optional(state.fields) : std::nullopt;
  const Store& store = writer_.ledger().store();
  const std::string id = make_owner_id(step.plan.id, owner);
  const std::optional<std::string> kept = store.get(Table::kept, id);
  const std::string row = store.get(Table::owner, id).value_or("");
  const Owner stored = Owner::from(row);
  if (!kept && (row.empty() || stored.digest.is_remnant)) return std::nullopt;
  return step.caster.kept_fields().restored(kept.value_or(""), owner, stored.claims);
}

void Batch::work_out(std::optional<Epoch>& epoch) {
  staged_.flush();
  Catalog& catalog = casting_.binding.catalog;
  if (casting_.catalog.schema.edges.size() > catalog.schema.edges.size())
    catalog.add_edge_types(casting_.catalog.schema);
  intake_.close(catalog);
  epoch.emplace(writer_.ledger().store(), catalog, writer_.staging().scratch(),
                writer_.logs_changes());
  epoch->work_out(plan_, intake_, writer_.link());
}

}  // namespace reknit::follow
