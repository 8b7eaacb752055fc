#include "ledger/store/lock.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "core/clock.h"
#include "reknit/error.h"

namespace reknit {
namespace {

// A new holder writes over the last one's line, so the file never shrinks under a reader.
std::string holder_in(const File& lock) {
  std::string holder = lock.read_all();
  holder.resize(std::min(holder.size(), holder.find('\n')));
  return holder.empty() ? "another run" : holder;
}

void sync_folders_above(const std::string& folder) {
  for (auto path = std::filesystem::absolute(folder); path.has_relative_path();) {
    path = path.parent_path();
    sync_folder(path);
  }
}

}  // namespace

std::unique_ptr<File> take_lock(const std::string& folder, std::string_view command) {
  make_folder(folder);
  auto lock = std::make_unique<File>(folder + "/lock");
  if (!lock->try_lock()) {
    throw Error(ErrorKind::guard, fmt::format("{} holds the lock on {}", holder_in(*lock), folder),
                "one run writes a graph at a time; wait for it to end, or stop it");
  }
  if (lock->size() == 0) sync_folders_above(folder);  // Its first holder may have made them.
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  lock->write(0, fmt::format("`{}` (process {} on {}, since {})\n", command, ::getpid(),
                             host.data(), utc_text(now_ms())));
  return lock;
}

std::optional<std::string> lock_holder(const std::string& folder) {
  const std::unique_ptr<File> lock = File::for_reading(folder + "/lock");
  return lock && lock->is_locked() ? std::optional(holder_in(*lock)) : std::nullopt;
}

}  // namespace reknit
