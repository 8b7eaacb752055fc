#pragma once

#include <vector>

#include "run/cluster/brief.h"
#include "run/inputs.h"
#include "run/journal.h"

// Decides which resources a cluster reads. The committer reads the others as any run does.
namespace reknit::cluster {

// Keeps the run from opening the resources that the cluster has frames or finds files for.
// Throws a `manifest` error for a frame whose records cannot be cast apart.
void reserve_resources(RunOptions& run, const ManifestDocument& manifest, const Cluster& cluster);

// One of each for each share.
struct Shares {
  std::vector<Share> shares;
  std::vector<Reading> readings;
};

// The tables among the inputs must stay open until the cluster has read them.
Shares share_out(std::vector<Input>& inputs, const ManifestDocument& manifest,
                 const RunOptions& run, Cluster& cluster, Journal& journal);

}  // namespace reknit::cluster
