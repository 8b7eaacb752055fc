#include <fmt/core.h>

#include "core/element.h"
#include "core/element_json.h"
#include "core/value.h"
#include "ledger/ledger.h"
#include "ledger/waiting.h"

namespace reknit {
namespace {

std::string position_of(const std::string& origin, std::uint64_t line) {
  return fmt::format("{}:{}", origin, line);
}

Reject describe(const StoredRejection& stored) {
  return {.position = position_of(stored.origin, stored.line),
          .field = stored.rejection.field,
          .reason = stored.rejection.reason,
          .value = stored.rejection.value};
}

Reject describe(const Schema& schema, const MissingEnd& end, bool has_arrived) {
  const Reject::MissingEnd missing{schema.describe(schema[EdgeTypeId{type_of(end.edge)}]),
                                   element_type(schema, end.vertex).name,
                                   key_json(schema, end.vertex)};
  const std::string_view state = end.outcome == Outcome::deferred ? "waits for"
                                 : has_arrived                    ? "can be tried again with"
                                                                  : "found no";
  return {
      .position = position_of(end.origin, end.line),
      .outcome = end.outcome,
      .reason = fmt::format("{} {} {} {}", missing.edge, state, missing.vertex, missing.key_json),
      .missing = missing};
}

}  // namespace

void Ledger::for_each_reject(Scratch& scratch,
                             const std::function<void(const Reject&)>& visit) const {
  enum class Kind : std::uint8_t { invalid, absent, arrived };
  Sorter sorted(scratch);
  const auto add = [&](std::string_view owner, const auto& entry, Kind kind) {
    std::string key(owner.substr(0, resource_id_size));
    put_text(key, entry.origin);
    put_fixed(key, entry.line, 8);
    sorted.add(key, pack(kind, entry));
  };

  Cursor invalid = store_->cursor(Table::reject);
  for (invalid.seek({}); invalid.valid(); invalid.next()) {
    add(invalid.key(), unpack<StoredRejection>(invalid.value()), Kind::invalid);
  }
  Cursor missing = store_->cursor(Table::missing);
  for (missing.seek({}); missing.valid(); missing.next()) {
    const auto row = unpack<MissingRow>(missing.value());
    std::set<std::string> arrived;
    for (const MissingVertex& vertex : row.vertices) {
      if (vertex.has_arrived) arrived.insert(vertex.vertex);
    }
    for (const MissingEnd& end : row.ends) {
      add(missing.key(), end, arrived.contains(end.vertex) ? Kind::arrived : Kind::absent);
    }
  }

  for (SortedReader reader = sorted.read(); reader.valid(); reader.next()) {
    ByteReader in(reader.value());
    const auto kind = static_cast<Kind>(in.byte());
    Reject reject = kind == Kind::invalid ? describe(unpack<StoredRejection>(in.rest()))
                                          : describe(catalog_.schema, unpack<MissingEnd>(in.rest()),
                                                     kind == Kind::arrived);
    reject.resource = catalog_[resource_of(reader.key())].name;
    visit(reject);
  }

  Cursor unapplied = store_->cursor(Table::unapplied);
  for (unapplied.seek({}); unapplied.valid(); unapplied.next()) {
    visit({.position = "the target",
           .reason =
               fmt::format("{} was refused: {}", describe_element(catalog_.schema, unapplied.key()),
                           unapplied.value().substr(1))});
  }
}

}  // namespace reknit
