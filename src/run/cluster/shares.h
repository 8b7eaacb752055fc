#pragma once

#include <string>
#include <vector>

#include "run/cluster/brief.h"
#include "run/inputs.h"
#include "run/journal.h"

// Decides which resources a cluster reads. The committer reads the others as any run does.
namespace reknit::cluster {

// Keeps the run from opening the resources that the cluster has frames or finds files for.
// Throws a `manifest` error for a frame whose records cannot be cast apart.
void reserve_resources(RunOptions& run, const ManifestDocument& manifest, const Cluster& cluster);

// A file connector's folder, as it was before the job.
struct Listing {
  std::string definition;  // These two are the arguments of Cluster::list.
  std::string path;
  Cluster::Folder matching;
};

struct Shares {
  std::vector<Share> shares;
  std::vector<Reading> readings;  // One for each share.
  std::vector<Listing> listings;
};

// The tables among the inputs must stay open until the cluster has read them.
Shares share_out(std::vector<Input>& inputs, const ManifestDocument& manifest,
                 const RunOptions& run, Cluster& cluster, Journal& journal);

// After a job. Tasks open a file apart, and read it to the length that it had before, so they may
// miss records of one that is replaced. Throws a `source` error if any is not as it was listed.
void check_files_unchanged(const Shares& all, Cluster& cluster);

}  // namespace reknit::cluster
