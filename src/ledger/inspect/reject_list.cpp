#include "ledger/inspect/reject_list.h"

#include <fmt/core.h>

#include "core/element.h"
#include "core/element_json.h"
#include "core/value.h"
#include "ledger/ledger.h"
#include "ledger/refusal.h"

namespace reknit {

Reject describe_reject(const StoredRejection& stored) {
  return {{.position = position_of(stored.origin, stored.line), .outcome = stored.outcome},
          stored.rejection.field,
          stored.rejection.reason,
          stored.rejection.value};
}

Reject describe_reject(const Schema& schema, const MissingEnd& end) {
  const Reject::MissingEnd missing{
      is_edge(end.claimed) ? schema.describe(schema[EdgeTypeId{type_of(end.claimed)}]) : "",
      element_type(schema, end.vertex).name, key_json(schema, end.vertex)};
  const std::string_view state = end.cause == MissingEnd::Cause::ambiguous ? "found more than one"
                                 : end.cause == MissingEnd::Cause::arrived
                                     ? "can be tried again with"
                                 : end.outcome == Outcome::deferred ? "waits for"
                                                                    : "found no";
  Reject reject{{.position = position_of(end.origin, end.line), .outcome = end.outcome}};
  reject.reason = fmt::format("{} {} {} {}", missing.edge.empty() ? "`find`" : missing.edge, state,
                              missing.vertex, missing.key_json);
  reject.missing = missing;
  return reject;
}

Reject describe_refusal(const Schema& schema, std::string_view element, std::string_view row) {
  Reject reject{{.position = "the target"}};
  reject.reason = fmt::format("{} was refused: {}", describe_element(schema, element),
                              RefusalRow::from(row).reason);
  return reject;
}

void Ledger::for_each_reject(Scratch& scratch,
                             const std::function<void(const Reject&)>& visit) const {
  Sorter sorted(scratch);
  const auto add = [&](ResourceId resource, const auto& entry, bool is_missing_end) {
    std::string key = make_owner_id(resource);
    put_text(key, entry.origin);
    put_fixed(key, entry.line, 8);
    sorted.add(key, pack(is_missing_end, entry));
  };
  Cursor invalid = store_->cursor(Table::reject);
  for (invalid.seek({}); invalid.valid(); invalid.next()) {
    add(resource_of(invalid.key()), unpack<StoredRejection>(invalid.value()), false);
  }
  Cursor waiting = store_->cursor(Table::missing);
  for (waiting.seek({}); waiting.valid(); waiting.next()) {
    if (!has_missing_ends(waiting.value())) continue;
    for (const MissingEnd& end : unpack<WaitingRow>(waiting.value()).ends)
      add(end.resource, end, true);
  }

  for (SortedReader reader = sorted.read(); reader.valid(); reader.next()) {
    ByteReader in(reader.value());
    Reject reject = in.byte() != 0 ? describe_reject(catalog_.schema, unpack<MissingEnd>(in.rest()))
                                   : describe_reject(unpack<StoredRejection>(in.rest()));
    reject.resource = catalog_[resource_of(reader.key())].name;
    visit(reject);
  }

  Cursor unapplied = store_->cursor(Table::unapplied);
  for (unapplied.seek({}); unapplied.valid(); unapplied.next())
    visit(describe_refusal(catalog_.schema, unapplied.key(), unapplied.value()));
}

}  // namespace reknit
