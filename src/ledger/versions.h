#pragma once

#include <cstdint>
#include <string>

#include "core/hash.h"

// A version with no `version_key` is named after its record's content and the record's number among
// identical ones. Only a sort of the whole run can tell that number, so the cast leaves a blank.
namespace reknit {

// Fills each blank in the packed claims.
void fill_version_ids(std::string& claims, const Digest& content, std::uint64_t earlier_records);

}  // namespace reknit
