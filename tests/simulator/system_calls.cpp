// The linker sends the engine's calls of these functions here (see CMakeLists.txt). That puts its
// own files on the machine's disk too, and gives it a clock that only its pauses move.

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <limits>

#include "findings.h"
#include "ledger_env.h"
#include "machine.h"

namespace reknit::simulator {

using Path = std::filesystem::path;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define REKNIT_WRAPS(result, name, symbol, ...)          \
  result real_##name(__VA_ARGS__) asm("__real_" symbol); \
  result wrapped_##name(__VA_ARGS__) asm("__wrap_" symbol)
// NOLINTEND(bugprone-macro-parentheses)

REKNIT_WRAPS(ssize_t, read, "read", int descriptor, char* bytes, std::size_t size);
REKNIT_WRAPS(ssize_t, write, "write", int descriptor, const char* bytes, std::size_t size);
REKNIT_WRAPS(ssize_t, pwrite, "pwrite", int descriptor, const char* bytes, std::size_t size,
             off_t offset);
REKNIT_WRAPS(int, fdatasync, "fdatasync", int descriptor);
REKNIT_WRAPS(int, remove, "remove", const char* path);
REKNIT_WRAPS(int, stat, "stat", const char* path, struct stat* status);
REKNIT_WRAPS(int, nanosleep, "nanosleep", const timespec* time, timespec* left);
REKNIT_WRAPS(std::chrono::steady_clock::time_point, now, "_ZNSt6chrono3_V212steady_clock3nowEv");
REKNIT_WRAPS(std::uintmax_t, remove_all,
             "_ZNSt10filesystem10remove_allERKNS_7__cxx114pathERSt10error_code", const Path& path,
             std::error_code& error);
REKNIT_WRAPS(void, rename, "_ZNSt10filesystem6renameERKNS_7__cxx114pathES3_RSt10error_code",
             const Path& from, const Path& to, std::error_code& error);

namespace {

// Far ahead of the real clock, so that no wait for another thread ever times out.
std::atomic<std::chrono::nanoseconds> simulated_time{std::chrono::years(100)};

int result_for(int error) {
  errno = error;
  return error != 0 ? -1 : 0;
}

template <typename Write>
ssize_t write_through_machine(std::size_t size, const Write& write) {
  const int error = Machine::running != nullptr ? Machine::running->write(size) : 0;
  const ssize_t count = write(size);
  return error != 0 ? result_for(error) : count;
}

bool may_change_names(std::error_code& error) {
  error.assign(Machine::running->change_names(false), std::generic_category());
  return !error;
}

}  // namespace

// Only sources are read with this. They come line by line, and may fail inside one.
ssize_t wrapped_read(int descriptor, char* bytes, std::size_t size) {
  Machine& machine = *Machine::running;
  if (machine.was_struck_by(FaultKind::failed_read)) return result_for(EIO);
  const ssize_t count = real_read(descriptor, bytes, size);
  for (ssize_t end = 1; end < count; ++end) {
    const auto fault = bytes[end] == '\n' ? machine.pass(Site::source) : std::nullopt;
    if (fault) return end + (fault->seed % 2 == 0 ? 1 : -1);
  }
  return count;
}

ssize_t wrapped_write(int descriptor, const char* bytes, std::size_t size) {
  return write_through_machine(size,
                               [&](auto kept) { return real_write(descriptor, bytes, kept); });
}

ssize_t wrapped_pwrite(int descriptor, const char* bytes, std::size_t size, off_t offset) {
  return write_through_machine(
      size, [&](auto kept) { return real_pwrite(descriptor, bytes, kept, offset); });
}

int wrapped_fdatasync(int descriptor) {
  return result_for(Machine::running->sync(descriptor));
}

int wrapped_remove(const char* path) {
  reach("path", "spilled sorter");
  const int error = Machine::running->change_names(false);
  return error != 0 ? result_for(error) : real_remove(path);
}

std::uintmax_t wrapped_remove_all(const Path& path, std::error_code& error) {
  return may_change_names(error) ? real_remove_all(path, error) : 0;
}

void wrapped_rename(const Path& from, const Path& to, std::error_code& error) {
  if (may_change_names(error)) real_rename(from, to, error);
}

// The engine would wait until a new file's time had passed. No file here is written twice.
int wrapped_stat(const char* path, struct stat* status) {
  const int result = real_stat(path, status);
  status->st_ctim = {1, 1};
  return result;
}

int wrapped_nanosleep(const timespec* time, timespec* /*left*/) {
  simulated_time = simulated_time.load() + std::chrono::seconds(time->tv_sec) +
                   std::chrono::nanoseconds(time->tv_nsec);
  run_background_job();
  return 0;
}

std::chrono::steady_clock::time_point wrapped_now() {
  return std::chrono::steady_clock::time_point(simulated_time.load());
}

}  // namespace reknit::simulator

// Where RocksDB waits for a background job, the job runs. Any wait may end early, so it copes.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  if (!reknit::simulator::has_background_job()) {
    const timespec never{.tv_sec = std::numeric_limits<std::int32_t>::max()};
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &never);
  }
  pthread_mutex_unlock(mutex);
  reknit::simulator::run_background_job();
  return pthread_mutex_lock(mutex);
}
