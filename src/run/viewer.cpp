#include "run/viewer.h"

#include "reknit/error.h"

namespace reknit {

Viewer::Viewer(const ManifestDocument& manifest, const Options& options)
    : manifest_schema(manifest.schema),
      journal(options.observer),
      place(manifest, options),
      staging(private_folder(options), options.memory_limit_bytes),
      link(*place.target, options.retry_seconds, journal) {
  if (Ledger::exists(place.state_dir)) {
    ledger.emplace(place.state_dir, Store::Access::read, options.memory_limit_bytes);
    if (ledger->catalog().epoch == 0) ledger.reset();
  }
  if (!ledger && manifest.rgmapping && !link.checkpoint().ledger.empty()) {
    throw Error(
        ErrorKind::guard,
        "an RGMapping leaves its types to the ledger, and there is none in " + place.state_dir,
        "name its folder with --state-dir; if that is lost, run `load --take-over`");
  }
}

const Ledger& Viewer::need_ledger(std::string_view purpose) const {
  if (ledger) return *ledger;
  throw Error(ErrorKind::guard,
              "there is no ledger in " + place.state_dir + " " + std::string(purpose),
              "run `load` first, or name the state folder with --state-dir");
}

}  // namespace reknit
