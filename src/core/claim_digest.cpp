#include "core/claim_digest.h"

#include <array>

#include "core/claim.h"
#include "core/lookup.h"
#include "core/properties.h"

namespace reknit {
namespace {

void put_by_name(std::string& out, const Schema& schema, std::string_view element) {
  const ElementType& type = element_type(schema, element);
  put_sized(out, type.name);
  if (is_edge(element)) {
    const EdgeEnds ends = ends_of(schema, element);
    put_by_name(out, schema, ends.source);
    put_by_name(out, schema, ends.target);
    put_sized(out, key_of(element).substr(key_of(ends.source).size() + key_of(ends.target).size()));
  } else if (is_lookup(element)) {
    const LookupParts parts = parts_of_lookup(schema, element);
    for (const PropertyId id : parts.lookup.fields) put_sized(out, type.property(id).name);
    put_sized(out, parts.values);
  } else {
    put_sized(out, key_of(element));
  }
}

}  // namespace

Digest content_of_claims(const Schema& schema, std::string_view claims, std::uint64_t seed) {
  // A sum, since the order of claims and properties is that of a ledger's ids.
  std::array<std::uint64_t, 2> sum{};
  std::string fact;
  const auto add_fact = [&] {
    const Digest digest = digest_of(fact);
    ByteReader in(bytes_of(digest));
    for (std::uint64_t& half : sum) half += in.fixed(8);
  };
  for_each_claim(claims, [&](const Claim& claim) {
    fact.clear();
    put_by_name(fact, schema, claim.element);
    add_fact();
    const std::size_t name_size = fact.size();
    const ElementType& type = element_type(schema, claim.element);
    for (PropertyReader property(claim.properties); property.valid(); property.next()) {
      if (as_borrowed(property.value())) continue;
      fact.resize(name_size);
      put_sized(fact, type.property(property.id()).name);
      fact.append(property.value());
      add_fact();
    }
  });
  fact.clear();
  for (const std::uint64_t half : sum) put_fixed(fact, half, 8);
  return digest_of(fact, seed);
}

}  // namespace reknit
