#include "run/viewer.h"

#include <fmt/core.h>

#include <ranges>

#include "ledger/history.h"
#include "ledger/store/damage.h"

namespace reknit {
namespace {

// A failed run says nothing, since it may have met the ledger as it is after a loss.
std::uint64_t last_epoch_in_history(const std::string& state_dir) {
  const std::vector<PastRun> history = read_history(state_dir);
  for (const PastRun& run : std::views::reverse(history)) {
    if (run.state != PastRun::State::failed) return run.epoch;
  }
  return 0;
}

}  // namespace

Viewer::Viewer(const ManifestDocument& manifest, const Options& options)
    : manifest_schema(manifest.schema),
      journal(options.observer),
      place(manifest, options),
      staging(private_folder(options), options.memory_limit_bytes),
      link(*place.target, options.retry_seconds, journal) {
  if (Ledger::exists(place.state_dir)) {
    // Read first, so that a writer beside this can only have taken the ledger further.
    const std::uint64_t reached = last_epoch_in_history(place.state_dir);
    ledger.emplace(place.state_dir, Store::Access::read, options.memory_limit_bytes);
    const Catalog& catalog = ledger->catalog();
    if (catalog.epoch < reached && !catalog.is_restored) {
      throw DamagedLedger(
          fmt::format("it ends at epoch {}, and a run has committed {}", catalog.epoch, reached));
    }
    if (catalog.epoch == 0) ledger.reset();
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
