#pragma once

#include <cstdint>
#include <string>

#include "ledger/ledger.h"

// A backup is one zstd stream of the ledger's rows and its history of runs. It leaves out the rows
// that wait for the target or the change feed, since a restored ledger looks at the target anew.
namespace reknit {

bool starts_as_backup(const std::string& path);
// The file gets all of it, durably, or stays as it was. `folder` is the ledger's.
void write_backup(const Ledger& ledger, const std::string& folder, const std::string& path);

struct Restoration {
  std::string folder;
  std::string path;
  bool replaces_another = false;  // A sound ledger that is not the backup's own.
  std::size_t memory_limit_bytes = 0;
};

// The caller holds the folder's lock. Nothing is replaced until the whole backup has been read.
// Returns its epoch.
std::uint64_t restore_backup(const Restoration& how, Scratch& scratch);

}  // namespace reknit
