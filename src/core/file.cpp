#include "core/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "reknit/error.h"

namespace reknit {
namespace {

[[noreturn]] void throw_disk_error(std::string_view action, const std::string& path,
                                   const std::error_code& cause) {
  throw Error(ErrorKind::target, fmt::format("cannot {} {}: {}", action, path, cause.message()),
              "--state-dir and --staging-dir need writable folders with free space");
}

}  // namespace

File::File(std::string path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) fail("open");
}

File::~File() {
  ::close(descriptor_);
}

void File::fail(std::string_view action) const {
  throw_disk_error(action, path_, {errno, std::generic_category()});
}

std::uint64_t File::size() const {
  const off_t end = ::lseek(descriptor_, 0, SEEK_END);
  if (end < 0) fail("read");
  return end;
}

void File::read(std::uint64_t offset, char* into, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        ::pread(descriptor_, into + done, size - done, static_cast<off_t>(offset + done));
    if (count == 0) errno = ENODATA;
    if (count <= 0) fail("read");
    done += count;
  }
}

std::string File::read_all() const {
  std::string bytes(size(), '\0');
  read(0, bytes.data(), bytes.size());
  return bytes;
}

void File::write(std::uint64_t offset, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                                   static_cast<off_t>(offset + done));
    if (count < 0) fail("write");
    done += count;
  }
}

void File::truncate() {
  if (::ftruncate(descriptor_, 0) != 0) fail("write");
}

void File::sync() {
  if (::fdatasync(descriptor_) != 0) fail("write");
}

bool File::try_lock() {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail("lock");
  return false;
}

void make_folder(const std::string& path) {
  std::error_code error;
  if (std::filesystem::create_directories(path, error)) {
    std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  }
  if (error) throw_disk_error("create", path, error);
}

}  // namespace reknit
