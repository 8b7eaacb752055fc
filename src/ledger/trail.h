#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/owner.h"

// An owner's claims are those of all its records, folded. Its trail tells which record said what,
// with the values that lost. Only `why` reads it.
namespace reknit {

class TrailWriter {
 public:
  void clear();
  // In source order. `origin` must last.
  void add(std::string_view origin, std::uint64_t line, std::string_view claims);
  // Holds only for these very claims, and lasts until the next call. Empty if the records all say
  // the same, or if they are too many to be worth keeping.
  std::string_view pack(const Owner& owner);

 private:
  // Records in a row that say the same.
  struct Stretch {
    std::string_view origin;
    std::uint64_t line = 0;
    Supply supply;
    std::size_t start = 0;  // Of its claims.
    std::size_t size = 0;
  };

  std::string_view claims_of(const Stretch& stretch) const;

  std::vector<Stretch> stretches_;
  std::string claims_;
  bool is_too_long_ = false;
  std::string packed_;
};

// Takes an owner apart into its records, in source order, and what they all say. One that has no
// trail is its own only part.
void for_each_part(const Owner& owner, const std::function<void(const Owner&)>& visit);

}  // namespace reknit
