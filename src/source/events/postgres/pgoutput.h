#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "source/events/event_source.h"
#include "source/events/postgres/tables.h"
#include "source/table/row_decoder.h"

namespace reknit::events::postgres {

// The log does not say what has become of the rows, so only a new snapshot can tell.
struct NeedsSnapshot {
  std::string_view reason;  // A literal.
};

inline constexpr std::string_view shape_changed = "a mapped column or table has changed";

// Takes big-endian fields off the front of a message. A short one is a `source` error.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t size);
  std::string_view rest() const { return rest_; }
  char letter() { return take(1)[0]; }
  std::uint64_t number(int width);
  std::string_view name();

 private:
  std::string_view rest_;
};

// Milliseconds since 1970, from PostgreSQL's microseconds since 2000.
std::uint64_t milliseconds_of(std::uint64_t timestamp);

// Turns the messages of pgoutput's protocol 1 into events.
class Pgoutput {
 public:
  struct Table {
    WantedTable wanted;
    FollowedTable followed;
    std::vector<tables::Column> columns;  // One for each of those that are followed.
  };

  explicit Pgoutput(const std::vector<Table>& tables);

  // `lsn` is where the change was logged. At a commit, the pack's position moves.
  void read(std::string_view message, std::uint64_t lsn, Pack& pack);
  std::uint64_t committed_ms() const { return committed_ms_; }

 private:
  struct Relation {
    explicit Relation(Table given) : table(std::move(given)), decoder(table.columns) {}

    Table table;
    tables::RowDecoder decoder;
    std::vector<std::size_t> places;  // Of the followed columns, among those that are sent.
  };
  struct Tuple {
    std::vector<tables::Cell> cells;
    std::vector<bool> is_unchanged;
  };

  void read_relation(WireReader& in);
  void read_row_change(char tag, WireReader& in, std::uint64_t lsn, Pack& pack);
  static void read_tuple(WireReader& in, Tuple& tuple);
  void put_row(Relation& relation, const Tuple& tuple, std::string& row, Event& event);
  Event event_for(const Relation& relation, Event::Kind kind, std::uint64_t lsn);

  std::map<std::uint64_t, Relation> relations_;
  std::uint64_t commit_lsn_ = 0;
  std::uint64_t committed_ms_ = 0;
  std::uint64_t order_ = 0;
  Tuple old_;
  Tuple new_;
  std::vector<tables::Cell> cells_;
};

}  // namespace reknit::events::postgres
