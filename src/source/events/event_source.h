#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/table_facts.h"
#include "reknit/error.h"
#include "source/events/event.h"

namespace reknit::events {

// A name and a number, as the ledger keeps them.
struct Mark {
  std::string name;
  std::uint64_t number = 0;

  bool operator==(const Mark&) const = default;
};

using Marks = std::map<std::string, std::uint64_t, std::less<>>;

std::vector<Mark> listed(const Marks& marks);
Marks by_name(const std::vector<Mark>& marks);

// How far the sources have been read. Each kind moves its own part.
struct Position {
  std::vector<Mark> next_offsets;  // By topic and partition, as in "shop.orders/2".

  Mark file;  // The last that was read, and how many lines of it.
  std::uint64_t file_hash = 0;

  Mark slot;                 // With the end of the last commit, or 0 before the snapshot is in.
  std::uint64_t shapes = 0;  // A hash of the tables as the snapshot found them.
  std::uint64_t publication = 0;  // The same of the publication.
  std::vector<Mark> partitions;   // By id, the file that holds each.
  // Another command may have put into the ledger what was committed before this.
  std::uint64_t overlap_end = 0;

  static constexpr std::uint64_t unknown = ~std::uint64_t{0};

  bool operator==(const Position&) const = default;
};

void fields(auto& archive, Mark& mark) {
  archive(mark.name, mark.number);
}

void fields(auto& archive, Position& position) {
  archive(position.next_offsets, position.file, position.file_hash, position.slot, position.shapes,
          position.publication, position.partitions, position.overlap_end);
}

// Consecutive events.
struct Pack {
  std::vector<Event> events;
  std::size_t bytes = 0;
  std::vector<std::pair<TableRef, TableFacts>>
      new_tables;  // Those whose first rows are among them.
  std::vector<std::string> warnings;

  Position position;           // After them.
  std::string shown_position;  // For people.
  bool is_in_order = false;    // Its transactions are whole, come once, and are in commit order.
  bool is_open = false;        // It ends inside such a transaction.
  bool is_caught_up = false;   // The source has no more for now.
  bool lacks_start = false;    // Events before the first are gone.

  void add(Event event) {
    bytes += event.size_bytes();
    events.push_back(std::move(event));
  }
  bool is_full() const { return bytes >= std::size_t{256} << 10; }
};

// Where a source leaves its events.
class PackSink {
 public:
  virtual ~PackSink() = default;
  // Takes the pack and empties it. While there is no room, it calls `meanwhile` now and then.
  virtual void take(Pack& pack, const std::function<void()>& meanwhile) = 0;
  virtual bool is_closed() const = 0;
  // How far the ledger has come.
  virtual Position durable() const = 0;
  // Whether many events are waiting for others, which are then best read first.
  virtual bool is_congested() const = 0;
};

// The source no longer has events that the ledger lacks.
class Gap : public Error {
 public:
  explicit Gap(const std::string& message)
      : Error(ErrorKind::guard, message + "; nothing was written",
              "run `load` to repair the graph, and then `follow` again") {}
};

class EventSource {
 public:
  virtual ~EventSource() = default;
  // Reads on from that position, on a thread of its own, to the end or until the sink is closed.
  virtual void run(Position from, PackSink& sink) = 0;
  // Tells the source one last time how far the ledger has come, after run() has returned.
  virtual void finish(const Position& /*durable*/) {}
};

}  // namespace reknit::events
