#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/connection.h"
#include "source/events/event_source.h"
#include "source/events/postgres/tables.h"

namespace reknit::tables {
class PostgresLink;
}

namespace reknit::events::postgres {

// A replication slot, and the publication of the same name. Failures are `source` errors, and
// `transient` ones where the slot is still in use.
class Slot {
 public:
  // Throws a `manifest` error for a name that PostgreSQL does not allow.
  Slot(Connection connection, std::string name);
  ~Slot();

  const std::string& name() const { return name_; }
  bool exists();
  // Returns whether there was a slot.
  bool drop();

  // Throws one error that says all that must change before these can be followed.
  const Survey& check(std::vector<WantedTable> wanted);

  struct Snapshot {
    std::string name;   // Others can share it until the next call.
    Position position;  // It has just the transactions that were committed before this.
  };
  // Publishes the checked tables, and makes the slot anew. That waits for open transactions, and
  // calls `meanwhile`.
  Snapshot renew(const std::function<void()>& meanwhile);
  // What has happened since that position that the log does not tell. Empty if nothing has.
  std::string_view unlogged_change(const Position& since, const Survey& now);
  // Throws a Gap unless the slot still has all after this position.
  void check_reaches(std::uint64_t lsn);
  // The changes of the checked tables. Its run() may throw NeedsSnapshot. It needs this slot.
  std::unique_ptr<EventSource> stream();

 private:
  tables::PostgresLink& link();
  std::vector<std::string> slot_row();
  enum class Maker : std::uint8_t { nobody, reknit, another };
  Maker maker_of_publication();
  std::uint64_t hash_of_publication();
  bool is_published();
  void drop_slot();

  Connection connection_;
  std::string name_;
  std::unique_ptr<tables::Database> database_;
  std::unique_ptr<tables::PostgresLink> link_;
  std::vector<WantedTable> wanted_;
  Survey survey_;
};

// As in "0/16B3748".
std::string shown_lsn(std::uint64_t lsn);
std::uint64_t read_lsn(std::string_view shown);

}  // namespace reknit::events::postgres
