#include "run/viewer.h"

#include <cstdlib>

#include "core/hash.h"

namespace reknit {
namespace {

// A folder of its own, since the writer clears the one that it has.
std::string scratch_folder(const Options& options) {
  const char* variable = std::getenv("TMPDIR");
  const std::string temporary = variable != nullptr ? variable : "/tmp";
  return (options.staging_dir.empty() ? temporary : options.staging_dir) + "/reknit-" + random_id();
}

}  // namespace

Viewer::Viewer(const ManifestDocument& manifest, const Options& options)
    : manifest_schema(manifest.schema),
      journal(options.observer),
      place(manifest, options),
      staging(scratch_folder(options), options.memory_limit_bytes),
      link(*place.target, options.retry_seconds, journal) {
  if (!Ledger::exists(place.state_dir)) return;
  ledger.emplace(place.state_dir, Store::Access::read, options.memory_limit_bytes);
  if (ledger->catalog().epoch == 0) ledger.reset();
}

}  // namespace reknit
