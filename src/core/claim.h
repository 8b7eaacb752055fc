#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.h"
#include "core/mapping.h"
#include "core/record.h"

namespace reknit {

using ClaimFlags = std::uint32_t;

namespace claim {
// Of a vertex.
inline constexpr ClaimFlags creates = 1 << 0;    // It exists, if only with its key.
inline constexpr ClaimFlags declares = 1 << 1;   // It is present for edges that wait for it.
inline constexpr ClaimFlags own = 1 << 2;        // It is the record's own vertex.
inline constexpr ClaimFlags awaits = 1 << 3;     // An edge of the same owner needs it.
inline constexpr ClaimFlags unique = 1 << 9;     // The first record with properties gives them all.
inline constexpr ClaimFlags attached = 1 << 10;  // Its properties go to what a lookup finds.
// Of an edge.
inline constexpr ClaimFlags needs_source = 1 << 4;  // It exists only while that end is present.
inline constexpr ClaimFlags needs_target = 1 << 5;
inline constexpr ClaimFlags rejects = 1 << 6;   // A missing end is rejected, not waited for.
inline constexpr ClaimFlags borrows = 1 << 11;  // Some of its values are those of stored vertices.
inline constexpr ClaimFlags mirrors = 1 << 16;  // It is the inverse of an edge with its id.
// Of either.
inline constexpr ClaimFlags disputed = 1 << 7;  // The owner gave a property two values.
inline constexpr ClaimFlags spoiled = 1 << 8;   // One of its values was invalid.

// Where a claim's flags hold the OnAmbiguous of a lookup. That of `find` is in the source's place.
enum class End : std::uint8_t { source = 12, target = 14 };

constexpr ClaimFlags flags_for(End end, OnAmbiguous rule) {
  return static_cast<ClaimFlags>(rule) << static_cast<int>(end);
}

constexpr OnAmbiguous rule_in(ClaimFlags flags, End end) {
  return static_cast<OnAmbiguous>((flags >> static_cast<int>(end)) & 3);
}
}  // namespace claim

// What an owner says of one vertex or edge.
struct Claim {
  std::string_view element;
  ClaimFlags flags = 0;
  std::uint64_t upsert_epoch = 0;  // The upsert that gave these properties, if one did.
  std::string_view properties;     // Packed, without those of the key.

  bool has(ClaimFlags flag) const { return (flags & flag) != 0; }
};

// The flags of one claim that stands for two.
ClaimFlags merge_flags(ClaimFlags first, ClaimFlags second);

// Packed claims are sorted by element.
inline void put_claim(std::string& out, const Claim& claim) {
  put_sized(out, claim.element);
  put_varint(out, claim.flags);
  put_varint(out, claim.upsert_epoch);
  put_sized(out, claim.properties);
}

inline Claim take_claim(ByteReader& in) {
  return {in.sized(), static_cast<ClaimFlags>(in.varint()), in.varint(), in.sized()};
}

template <typename Visit>
void for_each_claim(std::string_view packed, const Visit& visit) {
  for (ByteReader in(packed); !in.done();) visit(take_claim(in));
}

// Gathers claims in source order and folds those on the same element into one.
class ClaimSet {
 public:
  void add(std::string_view element, ClaimFlags flags, std::string_view properties = {});
  // Adds the claims of one of several records.
  void add_all(std::string_view packed);
  std::size_t size_bytes() const { return bytes_.size(); }

  // Replaces `out` with the packed claims, and empties the set.
  void pack(std::string& out);

 private:
  struct Entry {
    std::uint64_t lead;  // The element's first bytes, which settle most comparisons.
    std::size_t offset;
    std::uint32_t element_size;
    std::uint32_t properties_size;
    ClaimFlags flags;
  };

  Claim claim_at(const Entry& entry) const;

  std::string bytes_;
  std::vector<Entry> entries_;
  std::size_t fold_at_bytes_ = 0;
  bool spans_records_ = false;
};

// With eight digits that number the record's versions of one key, it is as long as a version's id.
// It is not UTF-8, so no text holds it.
inline constexpr std::string_view blank_version_mark = "\xff\xfe the ledger's to fill\xfe";
static_assert(blank_version_mark.size() == 24);

// What the cast makes of a record.
struct CastRecord {
  std::string owner_key;  // Empty where each element is its own owner.
  std::string order;      // The packed value of `order_by`, if the record has one.
  std::string claims;
  std::optional<Rejection> rejection;
  bool has_unreadable_key = false;  // Nobody knows whose record it was meant to be.
  bool is_skipped = false;          // It has no owner and no claims, and that is no fault.
  bool has_blank_version = false;
};

}  // namespace reknit
