#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ledger/ledger.h"
#include "run/cluster/cluster.h"

namespace reknit::cluster {

struct CopyLayer {
  std::string name;
  std::uint64_t rows = 0;
  std::uint64_t checksum = 0;
};

// A mark for each of the ledger's owners, where the cluster can read it. Its first layer has them
// all, and each later one what a run changed. The note that names the layers is written last and
// holds the ledger's stamp, so a copy that is unfinished or out of date is never used.
class LedgerCopy {
 public:
  LedgerCopy(Cluster& cluster, const Ledger& ledger, Scratch& scratch)
      : cluster_(cluster), ledger_(ledger), scratch_(scratch), changed_(scratch) {}

  // Returns whether the cluster has a copy of the ledger as it is now.
  bool open(const std::string& state_dir);
  void write_whole();
  // Until the next update, has the sieves let these owners through. Only its keys count.
  void insist_on(Sorter& owners);

  std::vector<std::string> layer_names() const;
  std::uint64_t checksum() const;

  // Call before the epoch is committed, and update() after.
  void note_changes(Epoch& epoch);
  void update();

 private:
  class Marks;

  std::string stamp() const;
  void add_layer(Marks marks);
  void keep();

  Cluster& cluster_;
  const Ledger& ledger_;
  Scratch& scratch_;
  std::vector<CopyLayer> layers_;
  std::size_t kept_layers_ = 0;
  std::string kept_stamp_;
  Sorter changed_;
  std::uint64_t noted_epoch_ = 0;
};

}  // namespace reknit::cluster
