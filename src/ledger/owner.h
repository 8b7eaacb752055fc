#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/claim.h"
#include "core/hash.h"
#include "ledger/catalog.h"
#include "ledger/supply.h"

// An owner's id is its resource's id and then its key. No id is a prefix of another.
namespace reknit {

inline constexpr int resource_id_size = 2;

inline std::string make_owner_id(ResourceId resource, std::string_view key = {}) {
  std::string id;
  put_fixed(id, index_of(resource), resource_id_size);
  return id.append(key);
}

inline ResourceId resource_of(std::string_view owner_id) {
  return static_cast<ResourceId>(ByteReader(owner_id).fixed(resource_id_size));
}

// All that decides whether an owner must be written again.
struct OwnerDigest {
  Digest content{};
  std::uint64_t mapping = 0;                // Its resource's fingerprint when it was written.
  ResourceId resource{};                    // That of its records.
  std::uint16_t place = 0;                  // Its resource's place in the manifest then.
  std::optional<PropertyId> hash_property;  // Where its own vertex carries `sync_hash`.
  bool is_patched = false;                  // An upsert touched it.
  bool is_adopted = false;                  // It came from the target and not from a record.

  bool is_remnant = false;  // Its row is gone, and only its versions stay.

  bool operator==(const OwnerDigest&) const = default;

  // Empty if the owner carries none.
  std::string sync_hash() const;
  void put(std::string& out) const;
  static OwnerDigest take(ByteReader& in);
};

inline Digest content_of(std::string_view claims, std::string_view order) {
  return digest_of(claims, hash_of(order));
}

// Of a record as its source wrote it, and of all else that decides what is cast from that.
using TextDigest = std::array<char, 12>;

// Of a row of the digest table. Empty if the owner has none.
std::string_view text_in(std::string_view digest_row);

// Views bytes that it does not own. An owner that does not exist has no claims.
struct Owner {
  OwnerDigest digest;
  std::string_view origin;  // The position of its first record when it last changed.
  std::uint64_t line = 0;
  std::string_view order;
  std::string_view claims;
  Supply supply;
  // The TextDigest of its only record, if that can stand for the claims. It follows the digest in
  // that table, and is not in the owner's row.
  std::string_view text;

  void put(std::string& out) const;
  static Owner from(std::string_view row);
};

// Takes the claims on the next element. There are several only after upserts.
std::string_view take_claims_on_element(ByteReader& in);

// Calls visit(first's claims, second's claims) for each element that either names.
template <typename Visit>
void zip_claims(std::string_view first, std::string_view second, const Visit& visit) {
  ByteReader left(first);
  ByteReader right(second);
  while (!left.done() || !right.done()) {
    const int order = left.done()    ? 1
                      : right.done() ? -1
                                     : ByteReader(left).sized().compare(ByteReader(right).sized());
    const std::string_view from_left = order <= 0 ? take_claims_on_element(left) : "";
    visit(from_left, order >= 0 ? take_claims_on_element(right) : "");
  }
}

// The stored claims with the given ones laid over them, whose properties rank as of this epoch.
std::string patch_claims(std::string_view stored, std::string_view given, std::uint64_t epoch);

}  // namespace reknit
