#include "ledger/owner.h"

#include <algorithm>

#include "core/properties.h"

namespace reknit {
namespace {

constexpr std::size_t sync_hash_bytes = 8;

std::string without(std::string_view properties, std::string_view removed) {
  std::string rest;
  zip_properties(properties, removed, [&](PropertyId id, auto value, auto removed_value) {
    if (removed_value.empty()) put_property(rest, id, value);
  });
  return rest;
}

}  // namespace

std::string OwnerDigest::sync_hash() const {
  return hash_property ? to_hex(bytes_of(content).substr(0, sync_hash_bytes)) : std::string();
}

void OwnerDigest::put(std::string& out) const {
  out.append(bytes_of(content));
  put_fixed(out, mapping, 8);
  put_varint(out, index_of(resource));
  put_varint(out, place);
  put_varint(out, hash_property ? index_of(*hash_property) + 1 : 0);
  put_varint(out, (is_patched ? 1 : 0) | (is_adopted ? 2 : 0) | (is_remnant ? 4 : 0));
}

OwnerDigest OwnerDigest::take(ByteReader& in) {
  OwnerDigest digest;
  in.take(digest.content.size()).copy(digest.content.data(), digest.content.size());
  digest.mapping = in.fixed(8);
  digest.resource = static_cast<ResourceId>(in.varint());
  digest.place = static_cast<std::uint16_t>(in.varint());
  if (const std::uint64_t id = in.varint()) digest.hash_property = static_cast<PropertyId>(id - 1);
  const std::uint64_t flags = in.varint();
  digest.is_patched = (flags & 1) != 0;
  digest.is_adopted = (flags & 2) != 0;
  digest.is_remnant = (flags & 4) != 0;
  return digest;
}

std::string_view text_in(std::string_view digest_row) {
  ByteReader in(digest_row);
  OwnerDigest::take(in);
  return in.rest();
}

void Owner::put(std::string& out) const {
  digest.put(out);
  put_sized(out, origin);
  put_varint(out, line);
  put_sized(out, order);
  supply.put(out, origin);
  out.append(claims);
}

Owner Owner::from(std::string_view row) {
  if (row.empty()) return {};
  ByteReader in(row);
  Owner owner{OwnerDigest::take(in), in.sized(), in.varint(), in.sized()};
  owner.supply = Supply::take(in, owner.origin);
  owner.claims = in.rest();
  return owner;
}

std::string_view take_claims_on_element(ByteReader& in) {
  const std::string_view start = in.rest();
  const std::string_view element = take_claim(in).element;
  while (!in.done() && ByteReader(in).sized() == element) take_claim(in);
  return start.substr(0, start.size() - in.rest().size());
}

std::string patch_claims(std::string_view stored, std::string_view given, std::uint64_t epoch) {
  std::string patched;
  std::string given_properties;
  zip_claims(stored, given, [&](std::string_view old_claims, std::string_view new_claim) {
    if (new_claim.empty()) {
      patched.append(old_claims);
      return;
    }
    ByteReader in(new_claim);
    Claim latest = take_claim(in);
    given_properties = latest.properties;
    for_each_claim(old_claims, [&](const Claim& old) {
      latest.flags = merge_flags(latest.flags, old.flags);
      if (latest.has(claim::unique) && !old.properties.empty()) given_properties.clear();
      join_sets(given_properties, old.properties);
    });
    latest.properties = given_properties;

    // What the upsert does not give keeps its rank.
    std::string properties;
    const std::size_t start = patched.size();
    for_each_claim(old_claims, [&](const Claim& old) {
      const std::string rest = without(old.properties, latest.properties);
      if (old.upsert_epoch == epoch) {
        properties = rest;
      } else if (!rest.empty()) {
        put_claim(patched, {old.element, latest.flags, old.upsert_epoch, rest});
      }
    });
    overlay_properties(properties, latest.properties);
    if (properties.empty() && patched.size() > start) return;
    put_claim(patched, {latest.element, latest.flags, properties.empty() ? 0 : epoch, properties});
  });
  return patched;
}

}  // namespace reknit
