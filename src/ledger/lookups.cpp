// Keeps the index that answers lookups, and tells the owners that wait on one when its answer
// moves.

#include <algorithm>
#include <map>

#include "core/json.h"
#include "core/lookup.h"
#include "ledger/epoch.h"
#include "ledger/fold.h"
#include "ledger/waiting.h"

namespace reknit {
namespace {

// Empty if the vertex lacks one of the lookup's fields.
std::string lookup_for(const Schema& schema, std::string_view vertex, std::string_view properties,
                       std::size_t place) {
  const VertexTypeId type{type_of(vertex)};
  std::string values;
  for (const PropertyId id : schema[type].lookups[place].fields) {
    const std::string_view value = value_of(schema[type], key_of(vertex), properties, id);
    if (value.empty()) return {};
    values.append(value);
  }
  std::string element;
  put_lookup(element, schema, type, place, values);
  return element;
}

std::string index_value(const Lookup& lookup, std::string_view properties) {
  return std::string(marker).append(lookup.carries_values ? properties : "");
}

bool has_lookups(const VertexType& type, bool carries) {
  return std::any_of(type.lookups.begin(), type.lookups.end(),
                     [&](const Lookup& lookup) { return lookup.carries_values == carries; });
}

void reindex(Epoch& epoch, const Folded& vertex, bool carries) {
  const Schema& schema = epoch.catalog.schema;
  const std::uint16_t type = type_of(vertex.element);
  const std::vector<Lookup>& lookups = schema.vertices[type].lookups;
  for (std::size_t place = 0; place < lookups.size(); ++place) {
    if (lookups[place].carries_values != carries) continue;
    const bool is_built = place < epoch.catalog.vertex_totals[type].built_lookups;
    const auto lookup_of = [&](const Standing& standing) {
      return standing.is_declared() ? lookup_for(schema, vertex.element, standing.properties, place)
                                    : "";
    };
    const std::string before = is_built ? lookup_of(vertex.before) : "";
    const std::string after = lookup_of(vertex.after);
    if (before == after && (!carries || vertex.before.properties == vertex.after.properties))
      continue;
    if (!before.empty()) epoch.deltas.add_match(before, key_of(vertex.element), {});
    if (!after.empty()) {
      epoch.deltas.add_match(after, key_of(vertex.element),
                             index_value(lookups[place], vertex.after.properties));
    }
  }
}

// A lookup that the manifest has added must index the vertices that there already are.
void touch_unindexed_vertices(Epoch& epoch) {
  const Schema& schema = epoch.catalog.schema;
  Fold stored(epoch.store, Table::vertex);
  for (std::size_t type = 0; type < schema.vertices.size(); ++type) {
    if (epoch.catalog.vertex_totals[type].built_lookups == schema.vertices[type].lookups.size())
      continue;
    const std::string prefix = make_element(static_cast<VertexTypeId>(type));
    while (const Folded* vertex = stored.read_next(schema, prefix)) {
      epoch.deltas.add(Delta::Kind::touch, vertex->element, {});
    }
  }
}

// A trial fold, since what the answers attach to vertices must join the real one.
void reindex_changed_vertices(Epoch& epoch, const EpochPlan& plan, bool carries) {
  Fold fold(epoch.store, Table::vertex);
  for (SortedReader deltas = epoch.deltas.vertices().read(); deltas.valid();) {
    const VertexTypeId type{type_of(deltas.key())};
    if (Delta::at(deltas).is_wait() || !has_lookups(epoch.catalog.schema[type], carries) ||
        (carries && plan.external_types.contains(type))) {
      deltas.next();
    } else {
      reindex(epoch, fold.try_out(deltas, carries), carries);
    }
  }
}

// Only the target knows the vertices of a type that no resource writes, so it is read whole.
void reindex_external_type(Epoch& epoch, VertexTypeId type, GraphProbe& probe) {
  const Schema& schema = epoch.catalog.schema;
  const std::vector<Lookup>& lookups = schema[type].lookups;
  Sorter found(epoch.scratch);
  probe.scan_vertices(
      schema, type, [&] { found.clear(); },
      [&](std::string_view vertex, std::string_view properties) {
        for (std::size_t place = 0; place < lookups.size(); ++place) {
          std::string row = lookup_for(schema, vertex, properties, place);
          if (row.empty()) continue;
          found.add(row.append(1, valued_mark).append(key_of(vertex)),
                    index_value(lookups[place], properties));
        }
      });

  const auto change = [&](std::string_view row, std::string_view value) {
    const std::string_view lookup = leading_element(schema, row);
    const std::string_view key = row.substr(lookup.size() + 1);
    epoch.deltas.add_match(lookup, key, value);
    epoch.external_vertices.add(make_element(type, key), make_owner_id({}));
    epoch.changes_owners = true;
  };
  const std::string prefix = make_element(type);
  Cursor index = epoch.store.cursor(Table::lookup);
  index.seek(prefix);
  for (SortedReader rows = found.read(); rows.valid() || index.has_prefix(prefix);) {
    const int order = !rows.valid()               ? 1
                      : !index.has_prefix(prefix) ? -1
                                                  : rows.key().compare(index.key());
    if (order > 0) change(index.key(), {});
    if (order < 0 || (order == 0 && rows.value() != index.value()))
      change(rows.key(), rows.value());
    if (order >= 0) index.next();
    if (order <= 0) rows.next();
  }
}

std::string key_as_text(std::string_view key) {
  std::string text;
  Value value;
  for (ByteReader in(key); !in.done(); text.push_back('\0')) {
    read_value(in, value);
    const bool is_text = value.kind == ValueKind::text || value.kind == ValueKind::time;
    is_text ? static_cast<void>(text.append(value.text)) : put_json_value(text, value);
  }
  return text;
}

std::vector<Match> answer_from(const std::map<std::string, std::string>& rows, bool is_brief) {
  std::vector<Match> matches;
  for (const auto& [key, value] : rows) {
    if (!value.empty()) matches.push_back({key, value.substr(marker.size())});
  }
  if (!is_brief || matches.size() < 2) return matches;
  const Match& least =
      *std::min_element(matches.begin(), matches.end(), [](const auto& left, const auto& right) {
        return key_as_text(left.key) < key_as_text(right.key);
      });
  return {least, least};
}

class Answers {
 public:
  explicit Answers(Epoch& epoch)
      : epoch_(epoch),
        index_(epoch.store.cursor(Table::lookup)),
        awaited_(epoch.store.cursor(Table::awaited)) {}

  void run(bool carries) {
    for (SortedReader deltas = epoch_.deltas.lookups().read(); deltas.valid();) {
      lookup_ = Delta::at(deltas).element;
      if (parts_of_lookup(epoch_.catalog.schema, lookup_).lookup.carries_values != carries) {
        deltas.next();
        continue;
      }
      const std::size_t rest_start = lookup_.size() + 1;
      changes_.clear();
      matches_.reset();
      for (; deltas.has_prefix(lookup_) && !Delta::at(deltas).is_wait(); deltas.next()) {
        const std::string_view value = Delta::at(deltas).properties;
        changes_[std::string(deltas.key().substr(rest_start))] = value;
        epoch_.writes.put(Table::lookup, deltas.key(), value);
      }
      for (awaited_.seek(lookup_); !changes_.empty() && awaited_.has_prefix(lookup_);
           awaited_.next()) {
        read_matches();
        if (!has_moved_) break;
        post_matches(epoch_, awaited_.key().substr(rest_start), {lookup_, *matches_});
      }
      for (; deltas.has_prefix(lookup_); deltas.next()) {
        if (store_wait(epoch_, deltas) == Delta::Kind::drop_wait) continue;
        read_matches();
        post_matches(epoch_, deltas.key().substr(rest_start), {lookup_, *matches_});
      }
    }
  }

 private:
  // Only if someone asks, and then once.
  void read_matches() {
    if (matches_) return;
    std::map<std::string, std::string> rows;
    for (index_.seek(lookup_); index_.has_prefix(lookup_); index_.next()) {
      rows.emplace(index_.key().substr(lookup_.size() + 1), index_.value());
    }
    const bool is_brief = parts_of_lookup(epoch_.catalog.schema, lookup_).lookup.is_brief;
    const std::vector<Match> before = answer_from(rows, is_brief);
    for (const auto& [key, value] : changes_) rows[key] = value;
    matches_ = answer_from(rows, is_brief);
    has_moved_ = *matches_ != before;
  }

  Epoch& epoch_;
  Cursor index_;
  Cursor awaited_;
  std::string lookup_;
  std::map<std::string, std::string> changes_;  // By vertex key. Empty where it no longer matches.
  std::optional<std::vector<Match>> matches_;
  bool has_moved_ = false;
};

}  // namespace

void answer_lookups(Epoch& epoch, const EpochPlan& plan, GraphProbe& probe) {
  const std::vector<VertexType>& types = epoch.catalog.schema.vertices;
  touch_unindexed_vertices(epoch);
  for (const VertexTypeId type : plan.external_types) {
    if (plan.patches && !plan.adopts && !types[index_of(type)].lookups.empty())
      reindex_external_type(epoch, type, probe);
  }
  // What `find` attaches is not looked up in turn, or answers could chase each other. It is lent.
  for (const bool carries : {false, true}) {
    if (std::none_of(types.begin(), types.end(),
                     [&](const auto& type) { return has_lookups(type, carries); }))
      continue;
    reindex_changed_vertices(epoch, plan, carries);
    Answers(epoch).run(carries);
    if (!carries) attach_found_values(epoch);
  }
  epoch.deltas.lookups().clear();
  for (std::size_t type = 0; type < types.size(); ++type) {
    epoch.catalog.vertex_totals[type].built_lookups = types[type].lookups.size();
  }
}

}  // namespace reknit
