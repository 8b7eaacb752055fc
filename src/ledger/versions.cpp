#include "ledger/versions.h"

#include <algorithm>
#include <vector>

#include "core/claim.h"
#include "core/element.h"
#include "core/properties.h"

namespace reknit {

Digest content_of_claims(const Schema& schema, std::string_view resource, std::string_view claims) {
  std::vector<std::string> facts;
  for_each_claim(claims, [&](const Claim& claim) {
    const ElementType& type = element_type(schema, claim.element);
    std::string element;
    put_sized(element, type.name);
    put_sized(element, key_of(claim.element));
    for (PropertyReader property(claim.properties); property.valid(); property.next()) {
      put_sized(facts.emplace_back(element), type.property(property.id()).name);
      facts.back().append(property.value());
    }
    facts.push_back(std::move(element));
  });
  std::sort(facts.begin(), facts.end());
  std::string content;
  for (const std::string& fact : facts) put_sized(content, fact);
  return digest_of(content, hash_of(resource));
}

void fill_version_ids(std::string& bytes, const Digest& content, std::uint64_t earlier_records) {
  const std::string id = to_hex(bytes_of(digest_of(bytes_of(content), earlier_records)));
  for (std::size_t at = bytes.find(blank_version_id); at != std::string::npos;
       at = bytes.find(blank_version_id, at)) {
    bytes.replace(at, id.size(), id);
  }
}

}  // namespace reknit
