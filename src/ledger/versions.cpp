#include "ledger/versions.h"

#include "core/claim.h"

namespace reknit {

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
