#include "source/text/raw_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <bit>
#include <cerrno>
#include <chrono>
#include <ctime>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

#include "core/hash.h"
#include "reknit/error.h"

namespace reknit {
namespace {

using std::chrono::nanoseconds;
using Stat = struct stat;

[[noreturn]] void throw_unreadable(const std::string& prefix, int code) {
  throw Error(ErrorKind::source,
              prefix + "cannot read the file: " + std::generic_category().message(code),
              "check its path and its permissions");
}

nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

// File times advance in ticks, and a second write within a tick would leave the stamp as it is.
void wait_for_next_tick(const Stat& status) {
  // Some file systems keep only every other second.
  const std::chrono::seconds rounding(status.st_ctim.tv_nsec == 0 ? 2 : 0);
  constexpr std::chrono::milliseconds longest_tick(20);
  while (true) {
    timespec now{};
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    const nanoseconds left = since_epoch(status.st_ctim) + rounding - since_epoch(now);
    if (left.count() < 0 || left > rounding + longest_tick) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

class RawFile final : public ByteStream {
 public:
  RawFile(const std::string& path, ReadTally& tally)
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)), tally_(tally) {
    if (descriptor_ < 0) throw_unreadable("", errno);
    fstat(descriptor_, &opened_);
  }
  RawFile(const RawFile&) = delete;
  RawFile& operator=(const RawFile&) = delete;
  ~RawFile() override { close(descriptor_); }

  std::size_t read(std::span<char> room) override {
    if (has_ended_) return 0;
    ssize_t count = 0;
    while ((count = ::read(descriptor_, room.data(), room.size())) < 0) {
      if (errno != EINTR) throw_unreadable("", errno);
    }
    tally_.add({room.data(), static_cast<std::size_t>(count)});
    has_ended_ = count == 0;
    if (has_ended_ && was_written_to()) {
      throw Error(ErrorKind::source, "the file changed while it was being read",
                  "run again once it is complete, or write it under another name and rename it");
    }
    return count;
  }

 private:
  bool was_written_to() const {
    Stat now{};
    fstat(descriptor_, &now);
    return S_ISREG(opened_.st_mode) && (now.st_size != opened_.st_size ||
                                        since_epoch(now.st_mtim) != since_epoch(opened_.st_mtim));
  }

  int descriptor_;
  ReadTally& tally_;
  Stat opened_{};
  bool has_ended_ = false;
};

}  // namespace

FileStatus status_of(const std::string& path) {
  Stat status{};
  if (stat(path.c_str(), &status) != 0) throw_unreadable(path + ": ", errno);
  if (S_ISDIR(status.st_mode)) throw_unreadable(path + ": ", EISDIR);
  if (!S_ISREG(status.st_mode)) return {};
  wait_for_next_tick(status);
  return {.size_bytes = static_cast<std::uint64_t>(status.st_size),
          .stamp = fmt::format("{} {} {} {}", status.st_size, since_epoch(status.st_mtim).count(),
                               since_epoch(status.st_ctim).count(), status.st_ino)};
}

ReadTally::ReadTally()
    : state_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void ReadTally::add(std::string_view bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
  count_ += bytes.size();
}

std::uint64_t ReadTally::take_count() {
  return std::exchange(count_, 0);
}

std::string ReadTally::hex_digest() const {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits_digest(state_.get()));
  return to_hex(bytes_of(std::bit_cast<Digest>(canonical)));
}

std::unique_ptr<ByteStream> open_raw_file(const std::string& path, ReadTally& tally) {
  return std::make_unique<RawFile>(path, tally);
}

}  // namespace reknit
