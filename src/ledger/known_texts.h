#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ledger/catalog.h"
#include "ledger/intake.h"
#include "ledger/owner.h"
#include "ledger/store/store.h"

namespace reknit {

// Finds an owner by the text of the one record that made it. Casting that text again would give
// what the ledger holds, so it need not even be parsed. Any thread may ask.
//
// Each owner has a staged record that lacks only its id and line. They lie in the ledger's order,
// so those that a run fills in need no sorting.
class KnownTexts {
 public:
  KnownTexts() = default;
  // Takes in the owners of these resources, which are in order, as many as there is room for.
  KnownTexts(const Store& store, const Catalog& catalog, const std::vector<ResourceId>& resources,
             std::size_t room_bytes);

  // One search waits twice for the memory. Many can wait together.
  void prefetch(std::span<const TextDigest> texts) const;
  // Stages the record, if the text is an owner's and no other record has had it.
  bool recognise(const TextDigest& text, RecordId record, std::uint64_t line);
  // The staged records, as a sorter's entries.
  std::string take_records() &&;

 private:
  struct Slot {
    TextDigest text{};
    std::uint32_t record_end = 0;  // 0 if the slot is free.
  };

  std::size_t first_place_of(const TextDigest& text) const;
  // Where the text is, or else the free slot where it would be.
  std::size_t place_of(const TextDigest& text) const;

  std::vector<Slot> slots_;
  std::string records_;
};

}  // namespace reknit
