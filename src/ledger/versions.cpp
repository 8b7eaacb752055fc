#include "ledger/versions.h"

#include <algorithm>
#include <vector>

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

Digest content_of_claims(const Schema& schema, std::string_view maker, std::string_view claims) {
  std::vector<std::string> facts;
  for_each_claim(claims, [&](const Claim& claim) {
    const ElementType& type = element_type(schema, claim.element);
    std::string element;
    put_by_name(element, schema, claim.element);
    for (PropertyReader property(claim.properties); property.valid(); property.next()) {
      if (as_borrowed(property.value())) continue;
      put_sized(facts.emplace_back(element), type.property(property.id()).name);
      facts.back().append(property.value());
    }
    facts.push_back(std::move(element));
  });
  std::sort(facts.begin(), facts.end());
  std::string content;
  for (const std::string& fact : facts) put_sized(content, fact);
  return digest_of(content, hash_of(maker));
}

void fill_version_ids(std::string& claims, const Digest& content, std::uint64_t earlier_records) {
  constexpr std::size_t id_size = 2 * sizeof(Digest);
  for (std::size_t at = claims.find(blank_version_mark); at != std::string::npos;
       at = claims.find(blank_version_mark, at)) {
    const std::string seed = std::string(bytes_of(content)) + claims.substr(at, id_size);
    claims.replace(at, id_size, to_hex(bytes_of(digest_of(seed, earlier_records))));
  }
  // The ids sort otherwise than the blanks did.
  ClaimSet sorted;
  for_each_claim(claims, [&](const Claim& claim) {
    sorted.add(claim.element, claim.flags, claim.properties);
  });
  sorted.pack(claims);
}

}  // namespace reknit
