#include "ledger/compare.h"

#include <algorithm>

#include "core/element.h"
#include "core/properties.h"
#include "ledger/fold.h"
#include "ledger/refusal.h"
#include "ledger/vertex_rows.h"

namespace reknit {
namespace {

// Values are the same if a dump shows them so: a target may keep times as text.
bool look_the_same(std::string_view left, std::string_view right) {
  if (left == right) return true;
  const auto json = [&](std::string_view packed) {
    std::string text;
    Value value;
    ByteReader in(packed);
    if (!packed.empty()) read_value(in, value);
    put_json_value(text, value);
    return text;
  };
  return json(left) == json(right);
}

class Walk {
 public:
  Walk(const Comparison& comparison, const std::function<void(const Difference&)>& visit)
      : comparison_(comparison),
        schema_(comparison.catalog.schema),
        visit_(visit),
        hidden_(comparison.store),
        foreign_(comparison.store.cursor(Table::foreign)),
        unapplied_(comparison.store.cursor(Table::unapplied)) {}

  void run(SortedReader held) {
    for (const char mark : {vertex_mark, edge_mark}) {
      const std::string prefix(1, mark);
      Fold fold(comparison_.store, mark == edge_mark ? Table::edge : Table::vertex);
      while (const Folded* folded = fold.read_next(schema_, prefix)) {
        const Standing& standing = folded->after;
        if ((!standing.is_claimed() && !standing.is_kept) ||
            hidden_.hides(schema_, folded->element))
          continue;
        while (held.valid() && held.key() < folded->element) take_unknown(held);
        take_known(*folded, held);
      }
      while (held.has_prefix(prefix)) take_unknown(held);
    }
  }

 private:
  // Returns how many copies of the element the target has.
  int take(SortedReader& held) {
    element_.assign(held.key());
    has_foreign_properties_ = held.value()[0] != 0;
    found_.assign(held.value().substr(1));
    int copies = 0;
    for (; held.valid() && held.key() == element_; held.next()) ++copies;
    return copies;
  }

  bool is_foreign() { return !is_edge(element_) && foreign_.find(element_); }

  // What the target refused to give up is Reknit's, even if no resource writes it any more.
  bool keeps_removed_property(std::string_view expected) {
    if (!unapplied_.find(element_)) return false;
    std::string unwanted;
    zip_properties(found_, expected, [&](PropertyId id, auto actual, auto wanted) {
      if (wanted.empty()) put_property(unwanted, id, actual);
    });
    const RefusalRow refusal = RefusalRow::from(unapplied_.value());
    bool keeps = false;
    zip_properties(unwanted, refusal.removed, [&](PropertyId, auto actual, auto removed) {
      keeps = keeps || (!actual.empty() && !removed.empty());
    });
    return keeps;
  }

  // What the target refused to remove is Reknit's, even if it was the last of its type.
  Charge charge_of_unknown() {
    const Charge of_type = comparison_.charges.of(element_);
    if (!unapplied_.find(element_)) return of_type;
    const bool was_key_only = RefusalRow::from(unapplied_.value()).retry == Delta::Kind::release;
    return std::max(of_type, was_key_only ? Charge::keys : Charge::values);
  }

  void take_unknown(SortedReader& held) {
    take(held);
    const Charge charge = charge_of_unknown();
    if (charge == Charge::none || is_foreign()) return;
    const bool is_stranger = !is_edge(element_) && !hidden_.hides(schema_, element_) &&
                             (found_.empty() ? has_foreign_properties_ : charge == Charge::keys);
    visit_(
        {is_stranger ? Difference::Kind::stranger : Difference::Kind::extra, element_, {}, found_});
  }

  void take_known(const Folded& folded, SortedReader& held) {
    const std::string& expected = folded.after.properties;
    if (!held.valid() || held.key() != folded.element) {
      return visit_({Difference::Kind::missing, folded.element, expected});
    }
    if (take(held) > 1) return visit_({Difference::Kind::doubled, element_, expected, found_});
    if (keeps_removed_property(expected))
      return visit_({Difference::Kind::different, element_, expected, found_});
    // A vertex that is only mentioned is never changed, so what others gave it stays.
    if (expected.empty() && !is_edge(element_) &&
        (comparison_.charges.of(element_) != Charge::values || is_foreign())) {
      return;
    }
    bool differs = false;
    bool has_stale_hash = false;
    const ElementType& type = element_type(schema_, element_);
    zip_properties(expected, found_, [&](PropertyId id, auto wanted, auto actual) {
      if (wanted.empty() && type.property(id).dropped) return;
      if (look_the_same(wanted, actual)) return;
      (type.property(id).name == sync_hash_name ? has_stale_hash : differs) = true;
    });
    if (differs || has_stale_hash) {
      visit_({differs ? Difference::Kind::different : Difference::Kind::stale_hash, element_,
              expected, found_});
    }
  }

  const Comparison& comparison_;
  const Schema& schema_;
  const std::function<void(const Difference&)>& visit_;
  const HiddenVertices hidden_;
  Cursor foreign_;
  Cursor unapplied_;

  std::string element_;
  std::string found_;
  bool has_foreign_properties_ = false;
};

}  // namespace

Charge Charges::of(std::string_view element) const {
  return (is_edge(element) ? edges : vertices)[type_of(element)];
}

void TargetCopy::add(const Schema& schema, std::string_view element,
                     const NamedValues& properties) {
  const ElementType& type = element_type(schema, element);
  const bool has_undeclared =
      std::any_of(properties.begin(), properties.end(),
                  [&](const auto& property) { return !type.find_property(property.first); });
  elements_.add(
      element, std::string(1, static_cast<char>(has_undeclared)) + pack_declared(type, properties));
}

std::string TargetCopy::find_doubled_vertex(const Charges& charges) {
  std::string previous;
  for (SortedReader held = read(); held.valid() && !is_edge(held.key()); held.next()) {
    if (held.key() == previous && charges.of(previous) != Charge::none) return previous;
    previous = held.key();
  }
  return {};
}

void Comparison::run(TargetCopy& copy, const std::function<void(const Difference&)>& visit) const {
  Walk(*this, visit).run(copy.read());
}

void Mender::mend(const Difference& difference) {
  if (difference.kind == Difference::Kind::stranger) return;
  const bool is_on_edge = is_edge(difference.element);
  is_on_edge ? mend_edge(difference) : mend_vertex(difference);

  Counts& counts = epoch_.tally.by_resource.back();
  ChangeCounts& changes = is_on_edge ? counts.edges : counts.vertices;
  if (difference.kind == Difference::Kind::missing) ++changes.created;
  if (difference.kind == Difference::Kind::different) ++changes.updated;
  if (difference.kind == Difference::Kind::extra || difference.kind == Difference::Kind::doubled)
    ++changes.deleted;

  if (!epoch_.changes || difference.kind == Difference::Kind::stale_hash) return;
  const Change change = difference.kind == Difference::Kind::missing ? Change::created
                        : difference.kind == Difference::Kind::extra ? Change::deleted
                                                                     : Change::updated;
  epoch_.changes->add(epoch_.catalog.schema, change, difference.element, difference.expected);
}

void Mender::forget_stale_notes(TargetCopy& copy) {
  // What the target refused is among the differences, and is noted again if it is refused again.
  Cursor unapplied = epoch_.store.cursor(Table::unapplied);
  for (unapplied.seek({}); unapplied.valid(); unapplied.next()) {
    epoch_.writes.erase(Table::unapplied, unapplied.key());
  }
  // A vertex that is gone is nobody else's, and is Reknit's own if it comes back.
  SortedReader held = copy.read();
  Cursor foreign = epoch_.store.cursor(Table::foreign);
  for (foreign.seek({}); foreign.valid(); foreign.next()) {
    while (held.valid() && held.key() < foreign.key()) held.next();
    if (!held.valid() || held.key() != foreign.key()) {
      epoch_.writes.erase(Table::foreign, foreign.key());
    }
  }
}

void Mender::mend_vertex(const Difference& difference) {
  const Schema& schema = epoch_.catalog.schema;
  if (difference.kind == Difference::Kind::extra) {
    const bool is_key_only =
        difference.found.empty() && !epoch_.hidden_before.hides(schema, difference.element);
    return epoch_.outbox.add(is_key_only ? Phase::release_vertices : Phase::remove_vertices,
                             difference.element);
  }
  if (difference.kind == Difference::Kind::doubled) {
    epoch_.outbox.add(Phase::retire_vertices, difference.element);
    remade_vertices_.emplace(difference.element);
  }
  const VertexType& type = schema[VertexTypeId{type_of(difference.element)}];
  send_vertex(
      epoch_.outbox,
      difference.kind == Difference::Kind::missing ? Phase::create_vertices : Phase::merge_vertices,
      difference.element, {type, difference.found}, {type, difference.expected});
}

void Mender::mend_edge(const Difference& difference) {
  if (difference.kind == Difference::Kind::extra || difference.kind == Difference::Kind::doubled) {
    epoch_.outbox.add(Phase::remove_edges, difference.element);
  }
  if (difference.kind == Difference::Kind::missing ||
      difference.kind == Difference::Kind::doubled) {
    epoch_.outbox.add(Phase::create_edges, difference.element, difference.expected);
  } else if (difference.kind == Difference::Kind::different) {
    epoch_.outbox.add(Phase::merge_edges, difference.element,
                      patch_between(difference.found, difference.expected));
  }
}

// The copies of a doubled vertex took their edges with them.
void Mender::finish() {
  if (remade_vertices_.empty()) return;
  const Schema& schema = epoch_.catalog.schema;
  Fold edges(epoch_.store, Table::edge);
  while (const Folded* edge = edges.read_next(schema, {})) {
    const EdgeEnds ends = ends_of(schema, edge->element);
    if ((remade_vertices_.contains(ends.source) || remade_vertices_.contains(ends.target)) &&
        !epoch_.hidden_before.hides(schema, edge->element)) {
      epoch_.outbox.add(Phase::restore_edges, edge->element, edge->after.properties);
    }
  }
}

}  // namespace reknit
