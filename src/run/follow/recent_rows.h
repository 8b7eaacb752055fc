#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "ledger/store/store.h"

namespace reknit::follow {

// What is known of the row that has some key.
struct RowState {
  enum class Is : std::uint8_t { as_in_ledger, gone, here };

  Is is = Is::as_in_ledger;
  std::string fields;  // A packed row, if it is here.
};

struct RecentRow {
  RowState now;
  // Within a transaction, a deferrable key can have two rows. This is the one that had it first.
  RowState displaced;
  std::uint64_t displaced_in = 0;  // That transaction, or 0.
};

// The rows that the events of one epoch have changed, by owner. What does not fit goes to disk.
class RecentRows {
 public:
  RecentRows(Scratch& scratch, std::size_t memory_bytes)
      : scratch_(scratch), memory_bytes_(memory_bytes) {}
  RecentRows(const RecentRows&) = delete;
  RecentRows& operator=(const RecentRows&) = delete;
  ~RecentRows();

  // One that is new is in this state. It lasts until the next call to make_room().
  RecentRow& at(const std::string& owner, RowState::Is at_first);
  void make_room(std::size_t added_bytes);
  bool is_nearly_full() const { return spilled_ || used_bytes_ > memory_bytes_ / 4 * 3; }

 private:
  Scratch& scratch_;
  std::size_t memory_bytes_;
  std::size_t used_bytes_ = 0;
  std::unordered_map<std::string, RecentRow> rows_;
  std::string folder_;
  std::unique_ptr<Store> spilled_;
};

}  // namespace reknit::follow
