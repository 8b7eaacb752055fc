#include "ledger/inspect/backup.h"

#include <filesystem>

#include "ledger/store/lock.h"
#include "reknit/graph.h"
#include "run/viewer.h"

namespace reknit {

std::uint64_t Graph::backup(const std::string& path) const {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored)) {
    throw Error(ErrorKind::manifest, path + " is not a plain file",
                "a backup is one file; name it as in -o ledger.backup");
  }
  if (std::filesystem::exists(path, ignored) && !std::filesystem::is_empty(path, ignored) &&
      !starts_as_backup(path)) {
    throw Error(ErrorKind::manifest, path + " is not a backup, so it is not replaced",
                "name another file, or remove this one");
  }
  const Viewer viewer(manifest_.document(), options_);
  const Ledger& ledger = viewer.need_ledger("to back up");
  write_backup(ledger, viewer.place.state_dir, path);
  return ledger.catalog().epoch;
}

std::uint64_t Graph::restore(const std::string& path, bool replaces_another) {
  const Place place(manifest_.document(), options_);
  const std::unique_ptr<File> lock = take_lock(place.state_dir, "restore");
  Staging staging(place.staging_dir, options_.memory_limit_bytes);
  return restore_backup({place.state_dir, path, replaces_another, options_.memory_limit_bytes},
                        staging.scratch());
}

}  // namespace reknit
