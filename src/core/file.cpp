#include "core/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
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

std::unique_ptr<File> File::for_reading(std::string path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0) return std::unique_ptr<File>(new File(std::move(path), descriptor));
  if (errno != ENOENT) throw_disk_error("open", path, {errno, std::generic_category()});
  return nullptr;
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

// Unlike that of flock(), this kind of lock can be asked about without being taken.
bool File::set_lock(short type) {
  struct flock lock{.l_type = type};
  if (::fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) fail("lock");
  return false;
}

bool File::try_lock() {
  return set_lock(F_WRLCK);
}

bool File::try_shared_lock() {
  return set_lock(F_RDLCK);
}

bool File::is_locked() const {
  struct flock lock{.l_type = F_WRLCK};
  if (::fcntl(descriptor_, F_OFD_GETLK, &lock) != 0) fail("lock");
  return lock.l_type != F_UNLCK;
}

void make_folder(const std::string& path) {
  std::error_code ignored;
  std::filesystem::path made;
  for (const std::filesystem::path& part : std::filesystem::path(path)) {
    made /= part;
    if (is_directory(made, ignored) || ::mkdir(made.c_str(), S_IRWXU) == 0) continue;
    const std::error_code cause(errno, std::generic_category());
    if (!is_directory(made, ignored)) throw_disk_error("create", path, cause);
  }
}

void make_private(const std::string& folder) {
  std::error_code error;
  ::chmod(folder.c_str(), S_IRWXU);
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_regular_file(ignored)) ::chmod(entry->path().c_str(), S_IRUSR | S_IWUSR);
  }
}

void sync_folder(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int cause = descriptor < 0 || ::fdatasync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) ::close(descriptor);
  // Nothing can be done for a folder that may not be read, or whose file system has no sync.
  if (cause == 0 || cause == ENOENT || cause == EACCES || cause == EINVAL || cause == EROFS) return;
  throw_disk_error("write", path, {cause, std::generic_category()});
}

}  // namespace reknit
