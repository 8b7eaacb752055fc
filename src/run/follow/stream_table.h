#pragma once

#include <string>

#include "ledger/ledger.h"
#include "source/events/sequencer.h"

namespace reknit::follow {

// What the ledger knows of the source that it follows.
struct Bookmark {
  events::Position position;
  std::string shown_position;
  std::uint64_t epoch = 0;  // The ledger's then. If it has moved since, another command wrote.
  bool has_gap = false;     // The source has moved past it.
};

Bookmark read_bookmark(const Store& store);
bool has_waiting_events(const Store& store);

// The ledger's table of the bookmark and the waiting events, with the changes for the next commit.
class StreamTable final : public events::Shelf {
 public:
  StreamTable(const Store& store, Scratch& scratch) : store_(store), changes_(scratch) {}

  void scan(std::string_view prefix, const Visit& visit) const override;
  void put(std::string_view key, std::string_view value) override { changes_.add(key, value); }
  void put(const Bookmark& bookmark);
  void erase_all();
  void move_changes_to(Writes& writes);

 private:
  const Store& store_;
  Sorter changes_;
};

}  // namespace reknit::follow
