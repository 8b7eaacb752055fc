#include "ledger/known_texts.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace reknit {
namespace {

// With small pages, each search of a large table misses the processor's page cache too.
void prefer_huge_pages(void* start, std::size_t size) {
  constexpr std::size_t huge_page_bytes = 2 << 20;
  if (std::align(huge_page_bytes, huge_page_bytes, start, size) != nullptr)
    ::madvise(start, size - size % huge_page_bytes, MADV_HUGEPAGE);
}

}  // namespace

KnownTexts::KnownTexts(const Store& store, const Catalog& catalog,
                       const std::vector<ResourceId>& resources, std::size_t room_bytes) {
  // A third of the slots stay free, so that searches are short.
  constexpr std::size_t usual_owner_bytes = sizeof(Slot) * 3 / 2 + 12;
  room_bytes = std::min<std::size_t>(room_bytes, UINT32_MAX);
  std::uint64_t room = 0;
  for (const ResourceId resource : resources) room += catalog[resource].owners;
  room = std::min<std::uint64_t>(room, room_bytes / usual_owner_bytes);
  if (room == 0) return;
  slots_.reserve(room * 3 / 2 + 1);
  prefer_huge_pages(slots_.data(), slots_.capacity() * sizeof(Slot));
  slots_.resize(slots_.capacity());
  const std::size_t most_key_bytes = room_bytes - slots_.size() * sizeof(Slot);
  keys_.reserve(room * (usual_owner_bytes - sizeof(Slot) * 3 / 2));
  keys_.push_back('\0');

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
      if (keys_.size() + rows.key().size() > most_key_bytes) break;
      Slot& slot = batch.emplace_back(Slot{.key_offset = static_cast<std::uint32_t>(keys_.size())});
      text.copy(slot.text.data(), slot.text.size());
      __builtin_prefetch(&slots_[first_place_of(slot.text)]);
      put_sized(keys_, rows.key().substr(resource_id_size));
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
  while (slots_[place].key_offset != 0 &&
         std::memcmp(slots_[place].text.data(), text.data(), text.size()) != 0) {
    if (++place == slots_.size()) place = 0;
  }
  return place;
}

std::optional<std::string_view> KnownTexts::owner_key_of(const TextDigest& text) const {
  if (slots_.empty()) return std::nullopt;
  const Slot& slot = slots_[place_of(text)];
  if (slot.key_offset == 0) return std::nullopt;
  return ByteReader(std::string_view(keys_).substr(slot.key_offset)).sized();
}

}  // namespace reknit
