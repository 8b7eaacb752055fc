#pragma once

#include <vector>

#include "cast/pipeline.h"
#include "ledger/catalog.h"
#include "ledger/compare.h"
#include "ledger/plan.h"
#include "manifest/document.h"

namespace reknit {

// A manifest in terms of one ledger's ids.
struct Binding {
  // Throws a `manifest` error if an identity or a `sync` key has changed, unless it `rebuilds`.
  Binding(const ManifestDocument& manifest, Catalog stored, bool rebuilds);

  Catalog catalog;
  std::uint64_t manifest_hash;
  // One of each for each resource, in the manifest's order. The plan reads and prunes nothing yet,
  // and ends with the adopted resource if there is one.
  std::vector<Pipeline> pipelines;
  EpochPlan plan;

  // What the manifest writes, and what the ledger with this catalog holds.
  Charges charges(const Catalog& of) const;
};

}  // namespace reknit
