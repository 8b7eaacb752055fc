#include "ledger/known_texts.h"

#include <algorithm>
#include <cstring>

namespace reknit {

KnownTexts::KnownTexts(const Store& store, const Catalog& catalog,
                       const std::vector<ResourceId>& resources, std::size_t room_bytes) {
  // A third of the slots stay free, so that searches are short.
  constexpr std::size_t usual_owner_bytes = sizeof(Slot) * 3 / 2 + 12;
  room_bytes = std::min<std::size_t>(room_bytes, UINT32_MAX);
  std::uint64_t room = 0;
  for (const ResourceId resource : resources) room += catalog[resource].owners;
  room = std::min<std::uint64_t>(room, room_bytes / usual_owner_bytes);
  if (room == 0) return;
  slots_.resize(room * 3 / 2 + 1);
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

void KnownTexts::prefetch(std::span<const TextDigest> texts) const {
  if (slots_.empty()) return;
  for (const TextDigest& text : texts) __builtin_prefetch(&slots_[first_place_of(text)]);
  for (const TextDigest& text : texts)
    __builtin_prefetch(keys_.data() + slots_[place_of(text)].key_offset);
}

std::optional<std::string_view> KnownTexts::owner_key_of(const TextDigest& text) const {
  if (slots_.empty()) return std::nullopt;
  const Slot& slot = slots_[place_of(text)];
  if (slot.key_offset == 0) return std::nullopt;
  return ByteReader(std::string_view(keys_).substr(slot.key_offset)).sized();
}

}  // namespace reknit
