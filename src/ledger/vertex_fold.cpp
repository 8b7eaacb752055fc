#include <algorithm>
#include <optional>

#include "core/element.h"
#include "ledger/epoch.h"
#include "ledger/fold.h"
#include "ledger/probe_queue.h"
#include "ledger/refusal.h"
#include "ledger/vertex_rows.h"
#include "ledger/waiting.h"

namespace reknit {
namespace {

struct NewVertex {
  ResourceId resource{};
  bool has_values = false;
  bool is_key_only = false;
  std::string values;  // Only if changes are logged.
};

class VertexFold {
 public:
  VertexFold(Epoch& epoch, const EpochPlan& plan, GraphProbe& probe)
      : epoch_(epoch),
        schema_(epoch.catalog.schema),
        plan_(plan),
        probe_(probe),
        fold_(epoch.store, Table::vertex),
        awaited_(epoch.store.cursor(Table::awaited)),
        foreign_(epoch.store.cursor(Table::foreign)),
        new_vertices_(probe, schema_,
                      [this](const auto& vertex, const auto& note, const auto& hash) {
                        count_new(vertex, note, hash.has_value());
                      }) {}

  void run() {
    touch_lingering_vertices();
    look_up_external_vertices();
    for (SortedReader deltas = epoch_.deltas.vertices().read(); deltas.valid();) {
      Folded& vertex = fold_.apply(deltas, epoch_.writes);
      if (type_ != VertexTypeId{type_of(vertex.element)})
        start_type(VertexTypeId{type_of(vertex.element)});
      settle(vertex);
      fold_.save_header(epoch_.writes);
      answer_waits(vertex, deltas);
    }
    new_vertices_.flush();
    epoch_.deltas.vertices().clear();
  }

 private:
  bool keeps_orphans(VertexTypeId type) const {
    return schema_[type].keeps_orphans && schema_[type].status == TypeStatus::current;
  }

  // Orphans that were kept, and vertices seen in the target, go when the manifest's reason does.
  void touch_lingering_vertices() {
    Fold stored(epoch_.store, Table::vertex);
    for (std::size_t index = 0; index < schema_.vertices.size(); ++index) {
      const auto type = static_cast<VertexTypeId>(index);
      const bool may_go = plan_.is_complete || schema_[type].status == TypeStatus::replaced;
      if (!may_go || epoch_.catalog.vertex_totals[index].lingering == 0 || keeps_orphans(type) ||
          plan_.external_types.contains(type)) {
        continue;
      }
      const std::string prefix = make_element(type);
      while (const Folded* vertex = stored.read_next(schema_, prefix)) {
        if (vertex->after.lingers()) epoch_.deltas.add(Delta::Kind::not_found, vertex->element, {});
      }
    }
  }

  void look_up_external_vertices() {
    ProbeQueue<ResourceId> queue(
        probe_, schema_, [&](const std::string& vertex, ResourceId resource, const auto& hash) {
          epoch_.deltas.add(hash ? Delta::Kind::found : Delta::Kind::not_found, vertex, resource);
        });
    std::string previous;
    for (SortedReader vertices = epoch_.external_vertices.read(); vertices.valid();
         vertices.next()) {
      if (vertices.key() != previous)
        queue.ask(previous.assign(vertices.key()), resource_of(vertices.value()));
    }
    queue.flush();
  }

  void start_type(VertexTypeId type) {
    type_ = type;
    was_empty_in_target_.reset();
    was_empty_in_ledger_ = epoch_.catalog.vertex_totals[index_of(type)].in_graph == 0;
    // The target still holds the older type's vertices under this name, and they are about to go.
    has_predecessor_ = std::any_of(schema_.vertices.begin(), schema_.vertices.end(),
                                   [&](const auto& other) {
                                     return other.name == schema_[type].name &&
                                            other.status == TypeStatus::replaced;
                                   }) &&
                       was_empty_in_ledger_;
  }

  void settle(Folded& vertex) {
    const Standing& before = vertex.before;
    Standing& after = vertex.after;
    const bool was_hidden = epoch_.hidden_before.hides(schema_, vertex.element);
    const bool is_deleted = epoch_.hidden_after.hides(schema_, vertex.element);
    const bool existed = (before.is_claimed() || before.is_kept) && !was_hidden;
    after.is_kept = existed && !after.is_claimed() && !before.is_recorded() && !is_deleted &&
                    keeps_orphans(*type_);
    if (is_deleted) after.is_external = false;
    const bool exists = (after.is_claimed() || after.is_kept) && !is_deleted;

    if (exists && !existed) {
      create(vertex);
    } else if (exists || (!existed && after.is_external)) {
      // The values that `find` attaches come and go on a vertex that is someone else's too.
      update(vertex);
    } else if (existed || vertex.is_expelled || vertex.is_released) {
      remove(vertex, is_deleted);
    }
    if (exists && vertex.is_disputed) ++epoch_.tally.disagreeing_vertices;
    if (before.is_external != after.is_external) epoch_.changes_owners = true;

    VertexTotals& totals = epoch_.catalog.vertex_totals[index_of(*type_)];
    totals.in_graph = totals.in_graph + (exists ? 1 : 0) - (existed ? 1 : 0);
    totals.recorded =
        totals.recorded + (after.is_recorded() ? 1 : 0) - (before.is_recorded() ? 1 : 0);
    totals.was_ever_recorded |= after.is_recorded();
    totals.lingering = totals.lingering + (after.lingers() ? 1 : 0) - (before.lingers() ? 1 : 0);
    hide_or_show(vertex, was_hidden, is_deleted && after.is_claimed());
  }

  void hide_or_show(const Folded& vertex, bool was_hidden, bool is_hidden) {
    if (was_hidden == is_hidden) return;
    epoch_.hidden_or_shown.emplace(vertex.element, vertex.resource);
    if (is_hidden) {
      epoch_.writes.put(Table::hidden, vertex.element, marker);
    } else {
      epoch_.writes.erase(Table::hidden, vertex.element);
    }
  }

  void create(const Folded& vertex) {
    if (!was_empty_in_target_) {
      was_empty_in_target_ =
          was_empty_in_ledger_ && !has_predecessor_ && !probe_.has_vertices(schema_, *type_);
    }
    const VertexType& type = schema_[*type_];
    const VertexValue value(type, vertex.after.properties);
    // The target refused to remove it, so it is still there with its old values, and is our own.
    const bool is_left_over = (vertex.is_expelled || vertex.is_released) && !*was_empty_in_target_;
    const std::string unknown = is_left_over ? possibly_held(epoch_, vertex.element, {}) : "";
    send_vertex(epoch_.outbox,
                *was_empty_in_target_ ? Phase::create_vertices : Phase::merge_vertices,
                vertex.element, {type, unknown}, value);
    NewVertex note{vertex.resource, !value.values.empty(), !vertex.after.is_declared()};
    if (epoch_.changes) note.values = value.values;
    if (*was_empty_in_target_ || has_predecessor_ || is_left_over) {
      count_new(vertex.element, note, false);
    } else {
      new_vertices_.ask(vertex.element, note);
    }
  }

  void count_new(const std::string& vertex, const NewVertex& note, bool was_in_target) {
    if (was_in_target) {
      epoch_.writes.put(Table::foreign, vertex, marker);
      if (note.has_values) epoch_.count(Change::updated, vertex, note.resource, {}, note.values);
    } else {
      epoch_.count(Change::created, vertex, note.resource, {}, note.values);
      if (note.is_key_only) ++epoch_.tally.key_only_vertices;
    }
  }

  void update(const Folded& vertex) {
    if (vertex.before.properties == vertex.after.properties && !vertex.is_rewritten) return;
    const VertexType& type = schema_[*type_];
    const VertexValue before(type, vertex.before.properties);
    const VertexValue after(type, vertex.after.properties);
    const bool doubts_target =
        vertex.is_rewritten && (vertex.after.is_recorded() || vertex.is_purged);
    send_vertex(epoch_.outbox, Phase::merge_vertices, vertex.element,
                doubts_target ? VertexValue(type, possibly_held(epoch_, vertex.element,
                                                                vertex.before.properties))
                              : before,
                after);
    if (before.values != after.values || (vertex.is_rewritten && !after.hash.empty())) {
      epoch_.count(Change::updated, vertex.element, vertex.resource, before.values, after.values);
    }
  }

  void remove(const Folded& vertex, bool is_deleted) {
    const bool is_foreign = foreign_.find(vertex.element);
    // A release would take the values that the target refused to give up for someone else's.
    const bool has_values = vertex.before.is_recorded() || (vertex.is_purged && !is_foreign);
    Phase phase = Phase::release_vertices;
    if (schema_[*type_].status == TypeStatus::replaced) {
      phase = Phase::retire_vertices;
    } else if (is_deleted || vertex.is_expelled || has_values) {
      phase = Phase::remove_vertices;
    } else if (is_foreign) {
      return;
    }
    if (is_foreign) epoch_.writes.erase(Table::foreign, vertex.element);
    epoch_.outbox.add(phase, vertex.element);
    epoch_.count(Change::deleted, vertex.element, vertex.resource);
  }

  void answer_waits(const Folded& vertex, SortedReader& deltas) {
    const bool is_present = vertex.after.is_present();
    const std::size_t owner_start = vertex.element.size() + 1;
    if (is_present != vertex.before.is_present()) {
      for (awaited_.seek(vertex.element); awaited_.has_prefix(vertex.element); awaited_.next()) {
        post_presence(epoch_, awaited_.key().substr(owner_start), vertex.element, is_present);
      }
    }
    for (; deltas.has_prefix(vertex.element); deltas.next()) {
      const Delta::Kind kind = store_wait(epoch_, deltas);
      // An owner takes a vertex to be present until it is told otherwise.
      if (kind == Delta::Kind::ask || (kind == Delta::Kind::add_wait && !is_present)) {
        post_presence(epoch_, deltas.key().substr(owner_start), vertex.element, is_present);
      }
    }
  }

  Epoch& epoch_;
  const Schema& schema_;
  const EpochPlan& plan_;
  GraphProbe& probe_;
  Fold fold_;
  Cursor awaited_;
  Cursor foreign_;
  ProbeQueue<NewVertex> new_vertices_;

  std::optional<VertexTypeId> type_;
  bool was_empty_in_ledger_ = false;
  bool has_predecessor_ = false;
  std::optional<bool> was_empty_in_target_;
};

}  // namespace

void fold_vertices(Epoch& epoch, const EpochPlan& plan, GraphProbe& probe) {
  VertexFold(epoch, plan, probe).run();
}

}  // namespace reknit
