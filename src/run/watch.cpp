#include "run/watch.h"

#include <algorithm>

#include "core/element.h"
#include "core/hash.h"

namespace reknit {
namespace {

// An entry is an epoch and a hash.
constexpr int watch_field_bytes = 8;
constexpr std::size_t watch_entry_bytes = 16;

std::string watch_path(const std::string& state_dir) {
  return state_dir + "/watch";
}

}  // namespace

Watch::Watch(const std::string& state_dir) : file_(File::for_reading(watch_path(state_dir))) {
  if (file_) file_->try_shared_lock();
}

bool Watch::look_after(std::uint64_t epoch) {
  const std::string entries = file_ ? file_->read_all() : "";
  for (ByteReader in(entries); in.rest().size() >= watch_entry_bytes;) {
    const bool is_later = in.fixed(watch_field_bytes) > epoch;
    const std::uint64_t hash = in.fixed(watch_field_bytes);
    if (is_later) hashes_.push_back(hash);
  }
  std::sort(hashes_.begin(), hashes_.end());
  return !hashes_.empty();
}

bool Watch::has_seen(std::string_view element) const {
  return std::binary_search(hashes_.begin(), hashes_.end(), hash_of(element));
}

Watched::Watched(const std::string& state_dir) : file_(watch_path(state_dir)) {
  is_watched();
}

bool Watched::is_watched() {
  if (file_.is_locked()) return true;
  if (file_.size() > 0) file_.truncate();
  return false;
}

void Watched::announce(const Ledger& ledger) {
  if (!is_watched()) return;
  const std::uint64_t epoch = ledger.catalog().promised.epoch;
  const TargetLimits limits;
  OutboxReader outbox(ledger.store(), epoch, 0);
  for (Chunk chunk; !(chunk = outbox.next_chunk(limits.chunk_rows, limits.chunk_bytes)).empty();) {
    std::string entries;
    for (const Batch& batch : chunk) {
      for (const Row& row : batch.rows) {
        const std::string element = is_on_edges(batch.operation)
                                        ? make_element(batch.edge_type(), row.key)
                                        : make_element(batch.vertex_type(), row.key);
        put_fixed(entries, epoch, watch_field_bytes);
        put_fixed(entries, hash_of(element), watch_field_bytes);
      }
    }
    file_.write(file_.size() / watch_entry_bytes * watch_entry_bytes, entries);
  }
}

}  // namespace reknit
