#pragma once

#include <optional>
#include <string>

#include "ledger/ledger.h"
#include "run/journal.h"
#include "run/link.h"
#include "run/place.h"
#include "run/staging.h"

namespace reknit {

// What the commands that only read have in common. They take no lock, and work beside a writer.
struct Viewer {
  Viewer(const ManifestDocument& manifest, const Options& options);

  // The ledger's, which also has what the manifest dropped and the graph still holds.
  const Schema& schema() const { return ledger ? ledger->catalog().schema : manifest_schema; }

  // Throws a `guard` error if there is none for this purpose, as in "to back up".
  const Ledger& need_ledger(std::string_view purpose) const;

  const Schema& manifest_schema;
  Journal journal;
  Place place;
  Staging staging;
  Link link;
  std::optional<Ledger> ledger;  // Nothing until a run has committed.
};

}  // namespace reknit
