#include "run/follow/recent_rows.h"

#include <filesystem>

#include "core/archive.h"

namespace reknit::follow {

void fields(auto& archive, RecentRow& row) {
  archive(row.now.is, row.now.fields, row.displaced.is, row.displaced.fields, row.displaced_in);
}

RecentRows::~RecentRows() {
  spilled_.reset();
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

RecentRow& RecentRows::at(const std::string& owner, RowState::Is at_first) {
  const auto [entry, is_new] = rows_.try_emplace(owner);
  RecentRow& row = entry->second;
  if (!is_new) return row;
  row.now.is = at_first;
  if (const auto packed = spilled_ ? spilled_->get(Table::kept, owner) : std::nullopt)
    row = unpack<RecentRow>(*packed);
  used_bytes_ += 2 * sizeof(RecentRow) + owner.size() + row.now.fields.size();
  return row;
}

void RecentRows::make_room(std::size_t added_bytes) {
  used_bytes_ += added_bytes;
  if (used_bytes_ <= memory_bytes_) return;
  if (!spilled_) {
    folder_ = scratch_.fresh_path();
    spilled_ = std::make_unique<Store>(folder_, Store::Access::write, memory_bytes_);
  }
  Writes writes(scratch_);
  for (const auto& [owner, row] : rows_) writes.put(Table::kept, owner, pack(row));
  spilled_->commit(writes, 1, Store::Durability::with_next);
  rows_.clear();
  used_bytes_ = 0;
}

}  // namespace reknit::follow
