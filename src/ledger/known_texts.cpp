#include "ledger/known_texts.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/sorter_entry.h"

namespace reknit {
namespace {

// How a known record's entry ends: the last of its key, and then its value.
struct KnownTail {
  using Number = std::array<char, 8>;

  Number id{};
  StagedRecord::Part part{};  // `known` once a record has had the text.
  Number line{};
};
static_assert(sizeof(KnownTail::Number) == record_id_size && alignof(KnownTail) == 1);

KnownTail& tail_before(char* end) {
  return *reinterpret_cast<KnownTail*>(end - sizeof(KnownTail));
}

}  // namespace

KnownTexts::KnownTexts(const Store& store, const Catalog& catalog,
                       const std::vector<ResourceId>& resources, std::size_t room_bytes) {
  // A third of the slots stay free, so that searches are short.
  constexpr std::size_t usual_record_bytes = sizeof(KnownTail) + 15;
  constexpr std::size_t usual_owner_bytes = sizeof(Slot) * 3 / 2 + usual_record_bytes;
  room_bytes = std::min<std::size_t>(room_bytes, UINT32_MAX);
  std::uint64_t room = 0;
  for (const ResourceId resource : resources) room += catalog[resource].owners;
  room = std::min<std::uint64_t>(room, room_bytes / usual_owner_bytes);
  if (room == 0) return;
  slots_.resize(room * 3 / 2 + 1);
  // Only what is used of it takes memory.
  records_.reserve(std::min(room_bytes - (slots_.size() - 1) * sizeof(Slot), room << 10));

  // Slots are fetched from memory while the next rows are read.
  constexpr std::size_t batch_size = 16;
  std::vector<Slot> batch;
  const auto insert_batch = [&] {
    for (const Slot& slot : batch) slots_[place_of(slot.text)] = slot;
    batch.clear();
  };
  for (const ResourceId resource : resources) {
    const std::string prefix = make_owner_id(resource);
    Cursor rows = store.cursor(Table::digest);
    for (rows.seek(prefix); rows.has_prefix(prefix) && room > 0; rows.next()) {
      const std::string_view text = text_in(rows.value());
      if (text.empty()) continue;
      const std::size_t most_bytes =
          sorting::most_header_bytes + rows.key().size() + sizeof(KnownTail);
      if (records_.size() + most_bytes > records_.capacity()) break;
      put_varint(records_, rows.key().size() + record_id_size);
      put_varint(records_, sizeof(KnownTail) - record_id_size);
      records_.append(rows.key()).append(sizeof(KnownTail), '\0');
      Slot& slot =
          batch.emplace_back(Slot{.record_end = static_cast<std::uint32_t>(records_.size())});
      text.copy(slot.text.data(), slot.text.size());
      __builtin_prefetch(&slots_[first_place_of(slot.text)]);
      if (batch.size() == batch_size) insert_batch();
      --room;
    }
  }
  insert_batch();
}

std::size_t KnownTexts::first_place_of(const TextDigest& text) const {
  std::uint32_t share = 0;
  std::memcpy(&share, text.data(), sizeof share);
  return share * slots_.size() >> 32;
}

std::size_t KnownTexts::place_of(const TextDigest& text) const {
  std::size_t place = first_place_of(text);
  while (slots_[place].record_end != 0 &&
         std::memcmp(slots_[place].text.data(), text.data(), text.size()) != 0) {
    if (++place == slots_.size()) place = 0;
  }
  return place;
}

void KnownTexts::prefetch(std::span<const TextDigest> texts) const {
  if (slots_.empty()) return;
  for (const TextDigest& text : texts) __builtin_prefetch(&slots_[first_place_of(text)]);
  for (const TextDigest& text : texts) {
    if (const std::uint32_t end = slots_[place_of(text)].record_end; end != 0)
      __builtin_prefetch(records_.data() + end - sizeof(KnownTail) / 2, 1);
  }
}

bool KnownTexts::recognise(const TextDigest& text, RecordId record, std::uint64_t line) {
  constexpr auto known = StagedRecord::Part::known;
  const std::uint32_t end = slots_.empty() ? 0 : slots_[place_of(text)].record_end;
  if (end == 0) return false;
  KnownTail& tail = tail_before(records_.data() + end);
  if (std::atomic_ref(tail.part).exchange(known, std::memory_order_relaxed) == known) return false;
  tail.id = std::bit_cast<KnownTail::Number>(htobe64(index_of(record)));
  tail.line = std::bit_cast<KnownTail::Number>(htobe64(line));
  return true;
}

std::string KnownTexts::take_records() && {
  slots_ = std::vector<Slot>();
  char* kept = records_.data();
  for (char* next = records_.data(); next != records_.data() + records_.size();) {
    const auto size = static_cast<std::size_t>(sorting::entry_at(next).end() - next);
    if (tail_before(next + size).part == StagedRecord::Part::known) {
      if (kept != next) std::memmove(kept, next, size);
      kept += size;
    }
    next += size;
  }
  const std::size_t size = kept - records_.data();
  // A sorter counts the memory of a run by its size.
  if (size < records_.size() - records_.size() / 8) return records_.substr(0, size);
  records_.resize(size);
  return std::move(records_);
}

}  // namespace reknit
