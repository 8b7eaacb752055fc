#pragma once

#include "manifest/document.h"
#include "reknit/options.h"

namespace reknit {

// A load, a sync or an upsert.
Report run_once(const ManifestDocument& manifest, const Options& options, const RunOptions& run);

}  // namespace reknit
