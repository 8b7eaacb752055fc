#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/catalog.h"
#include "ledger/owner.h"
#include "ledger/store.h"

namespace reknit {

// Finds an owner by the text of the one record that made it. Casting that text again would give
// what the ledger holds, so it need not even be parsed. Any thread may ask.
class KnownTexts {
 public:
  KnownTexts() = default;
  // Takes in the owners of these resources, as many as there is room for.
  KnownTexts(const Store& store, const Catalog& catalog, const std::vector<ResourceId>& resources,
             std::size_t room_bytes);

  // One search waits twice for the memory. Many can wait together.
  void prefetch(std::span<const TextDigest> texts) const;
  std::optional<std::string_view> owner_key_of(const TextDigest& text) const;

 private:
  struct Slot {
    TextDigest text{};
    std::uint32_t key_offset = 0;  // 0 if the slot is free.
  };

  std::size_t first_place_of(const TextDigest& text) const;
  // Where the text is, or else the free slot where it would be.
  std::size_t place_of(const TextDigest& text) const;

  std::vector<Slot> slots_;
  std::string keys_;
};

}  // namespace reknit
