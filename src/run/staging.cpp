#include "run/staging.h"

#include <cstdlib>
#include <filesystem>

#include "core/file.h"
#include "core/hash.h"

namespace reknit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stamp_file = "stamp";
constexpr std::string_view work_file = "work";

// A file that a crash cut short, or that belongs to another stamp, fails this check.
std::string seal(std::string_view work, const std::string& stamp) {
  return std::string(bytes_of(digest_of(work, hash_of(stamp))));
}

}  // namespace

Staging::Staging(std::string folder, std::size_t memory_limit_bytes)
    : folder_(std::move(folder)), scratch_(folder_, memory_limit_bytes) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, error)) {
    // A crash can leave files that the ledger has already linked, and that must not be written
    // again.
    if (entry.path().filename().string().starts_with(Scratch::fresh_prefix))
      fs::remove_all(entry, error);
    holds_work_ = holds_work_ || entry.path().filename() == work_file;
  }
}

Staging::~Staging() {
  std::error_code ignored;
  if (!holds_work_) fs::remove_all(folder_, ignored);
}

Staging::Leftovers Staging::begin(const std::string& stamp) {
  stamp_ = stamp;
  const std::string digest = to_hex(bytes_of(digest_of(stamp)));
  const std::string earlier = File(scratch_.path_of(stamp_file)).read_all();
  const bool is_same = !stamp.empty() && earlier == digest;
  if (is_same && holds_work_) {
    const std::string saved = File(scratch_.path_of(work_file)).read_all();
    const std::string work = saved.substr(std::min(saved.size(), sizeof(Digest)));
    if (saved.starts_with(seal(work, stamp))) return {.work = work};
  }
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  holds_work_ = false;
  File(scratch_.path_of(stamp_file)).write(0, digest);
  return {.were_discarded = !earlier.empty() && !is_same};
}

void Staging::save(std::string_view work) {
  if (stamp_.empty()) return;
  File(scratch_.path_of(work_file)).write(0, seal(work, stamp_).append(work));
  holds_work_ = true;
}

std::string private_folder(const Options& options) {
  const char* variable = std::getenv("TMPDIR");
  const std::string temporary = variable != nullptr ? variable : "/tmp";
  return (options.staging_dir.empty() ? temporary : options.staging_dir) + "/reknit-" + random_id();
}

}  // namespace reknit
