#include "run/viewer.h"

namespace reknit {

Viewer::Viewer(const ManifestDocument& manifest, const Options& options)
    : manifest_schema(manifest.schema),
      journal(options.observer),
      place(manifest, options),
      staging(private_folder(options), options.memory_limit_bytes),
      link(*place.target, options.retry_seconds, journal) {
  if (!Ledger::exists(place.state_dir)) return;
  ledger.emplace(place.state_dir, Store::Access::read, options.memory_limit_bytes);
  if (ledger->catalog().epoch == 0) ledger.reset();
}

}  // namespace reknit
