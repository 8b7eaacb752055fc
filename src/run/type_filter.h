#pragma once

#include <string>
#include <vector>

#include "core/claim.h"
#include "manifest/document.h"
#include "reknit/options.h"

// A run that writes only some of the vertex types.
namespace reknit {

// `resources` are the places of those that the run reads.
void check_vertex_types(const ManifestDocument& manifest, const RunOptions& run,
                        const std::vector<std::size_t>& resources);

CastRecord with_only_types(const CastRecord& cast, const std::vector<std::string>& names,
                           const Schema& schema);

}  // namespace reknit
