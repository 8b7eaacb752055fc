#pragma once

#include <memory>
#include <string>

#include "manifest/document.h"
#include "reknit/options.h"
#include "target/target.h"

namespace reknit {

// Where a graph and its ledger are, with every default filled in. Opens nothing yet.
struct Place {
  Place(const ManifestDocument& manifest, const Options& options);

  std::unique_ptr<Target> target;
  std::string target_name;  // Fit to print: it holds no password.
  std::string state_dir;
  std::string staging_dir;  // This ledger's own, under the one that the user named.
};

}  // namespace reknit
