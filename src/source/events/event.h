#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/record.h"

namespace reknit::events {

struct TableRef {
  std::string schema;    // Empty if the event names none.
  std::string database;  // The same.
  std::string name;

  bool operator==(const TableRef&) const = default;
};

// How many events of one table a transaction has.
struct TableCount {
  TableRef table;
  std::uint64_t events = 0;
};

// One change, in whatever format it came.
struct Event {
  enum class Kind : std::uint8_t {
    noise,  // A tombstone, a heartbeat, a repeat: it is counted, and says nothing.
    malformed,
    create,
    snapshot,
    update,
    remove,
    truncate,
    commit,  // The end of a transaction whose events may come before it or after.
  };

  Kind kind = Kind::noise;
  TableRef table;
  // Packed rows. Only the key in `before` counts, and it is empty if the event has none.
  std::string before;
  std::string after;
  Rejection rejection;        // Of a malformed one.
  bool is_cut_short = false;  // The input ends inside it, so it may yet come whole.

  std::string origin;
  std::uint64_t line = 0;
  // Events of one partition come in commit order, but for those that come again.
  std::string partition;
  // Where the database logged it, or 0. It is no order, except against a truncate of its table.
  std::uint64_t log_position = 0;
  std::uint64_t identity = 0;  // The same whenever it is delivered.
  std::uint64_t committed_ms = 0;

  std::string transaction;  // Empty if the stream does not mark them.
  std::uint64_t order = 0;  // Among the transaction's events, from 1. For a commit, their number.
  std::vector<TableCount> counts;  // Of a commit, if it tells them.
  // In a `series`, each transaction has a higher rank than the one before. 0 if it is not known.
  std::string series;
  std::uint64_t rank = 0;

  std::size_t size_bytes() const { return sizeof(Event) + before.size() + after.size(); }
};

void fields(auto& archive, TableRef& table) {
  archive(table.schema, table.database, table.name);
}

void fields(auto& archive, TableCount& count) {
  archive(count.table, count.events);
}

void fields(auto& archive, Event& event) {
  archive(event.kind, event.table, event.before, event.after, event.rejection.field,
          event.rejection.reason, event.rejection.value, event.origin, event.line, event.partition,
          event.log_position, event.identity, event.committed_ms, event.transaction, event.order,
          event.counts, event.series, event.rank);
}

}  // namespace reknit::events
