#include "run/follow/stream_table.h"

#include "core/archive.h"

namespace reknit::follow {
namespace {

constexpr std::string_view bookmark_key = "bookmark";

}  // namespace

void fields(auto& archive, Bookmark& bookmark) {
  archive(bookmark.position, bookmark.shown_position, bookmark.epoch, bookmark.has_gap);
}

Bookmark read_bookmark(const Store& store) {
  const std::optional<std::string> packed = store.get(Table::stream, bookmark_key);
  return packed ? unpack<Bookmark>(*packed) : Bookmark();
}

bool has_waiting_events(const Store& store) {
  Cursor rows = store.cursor(Table::stream);
  rows.seek(events::waiting_prefix);
  return rows.has_prefix(events::waiting_prefix);
}

void StreamTable::scan(std::string_view prefix, const Visit& visit) const {
  Cursor rows = store_.cursor(Table::stream);
  for (rows.seek(prefix); rows.has_prefix(prefix); rows.next()) visit(rows.key(), rows.value());
}

void StreamTable::put(const Bookmark& bookmark) {
  put(bookmark_key, pack(bookmark));
}

void StreamTable::erase_all() {
  scan({}, [&](std::string_view key, std::string_view) { put(key, {}); });
}

void StreamTable::move_changes_to(Writes& writes) {
  for (SortedReader change = changes_.read(); change.valid(); change.next())
    writes.put(Table::stream, change.key(), change.value());
  changes_.clear();
}

}  // namespace reknit::follow
