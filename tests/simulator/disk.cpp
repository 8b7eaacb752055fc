#include "disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

// Nothing here calls a function that system_calls.cpp takes over.
namespace reknit::simulator {
namespace {

struct stat status_of_open(int descriptor) {
  struct stat status{};
  ::fstat(descriptor, &status);
  return status;
}

std::string text_of_open(int descriptor) {
  std::string text(status_of_open(descriptor).st_size, '\0');
  if (::pread(descriptor, text.data(), text.size(), 0) != std::ssize(text))
    throw std::system_error(errno, std::generic_category(), "cannot read a simulated file");
  return text;
}

}  // namespace

std::string text_of_file(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY);
  if (descriptor < 0) return {};
  std::string text = text_of_open(descriptor);
  ::close(descriptor);
  return text;
}

void put_file(const std::string& path, const std::string& text) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  const iovec bytes{const_cast<char*>(text.data()), text.size()};
  if (::writev(descriptor, &bytes, 1) != std::ssize(text))
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  ::close(descriptor);
}

void remove_folder(const std::string& path) {
  std::filesystem::remove_all(path);
}

Disk::Disk(std::string root) : root_(std::move(root)) {
  remove_folder(root_);
  std::filesystem::create_directory(root_);
}

Disk::Names Disk::names_in(int folder) {
  Names names;
  DIR* const listing = ::fdopendir(::openat(folder, ".", O_RDONLY));
  while (const dirent* entry = ::readdir(listing)) {
    if (entry->d_name[0] != '.') names[entry->d_name] = {entry->d_ino, entry->d_type == DT_DIR};
  }
  ::closedir(listing);
  return names;
}

// tmpfs gives no two files one number, even after the first has gone.
void Disk::sync(int descriptor) {
  const struct stat status = status_of_open(descriptor);
  if (S_ISDIR(status.st_mode)) {
    synced_.folders[status.st_ino] = names_in(descriptor);
  } else {
    synced_.files[status.st_ino] = text_of_open(descriptor);
  }
}

void Disk::copy(const std::string& path, ino_t node, Image& into) {
  const int folder = ::open(path.c_str(), O_RDONLY);
  const Names& names = into.folders[node] = names_in(folder);
  ::close(folder);
  for (const auto& [name, entry] : names) {
    const std::string inner = std::string(path).append("/").append(name);
    if (entry.is_folder) copy(inner, entry.node, into);
    if (!entry.is_folder) into.files[entry.node] = text_of_file(inner);
  }
}

Disk::Image Disk::now() const {
  struct stat status{};
  ::lstat(root_.c_str(), &status);
  Image image{status.st_ino};
  copy(root_, image.root, image);
  return image;
}

void Disk::cut_power(Dice& dice) {
  Image latest = now();
  remove_folder(root_);
  std::map<ino_t, std::string> written;
  rebuild(root_, latest.root, latest, dice, written);
  sync_all();
}

void Disk::rebuild(const std::string& path, ino_t node, Image& latest, Dice& dice,
                   std::map<ino_t, std::string>& written) {
  std::filesystem::create_directory(path);
  const bool keeps_changes = dice.percent(40) && latest.folders.contains(node);
  for (const auto& [name, entry] : (keeps_changes ? latest : synced_).folders[node]) {
    const std::string inner = std::string(path).append("/").append(name);
    if (entry.is_folder) {
      rebuild(inner, entry.node, latest, dice, written);
    } else if (const auto [first, is_new] = written.emplace(entry.node, inner); !is_new) {
      std::filesystem::create_hard_link(first->second, inner);
    } else {
      const std::string& synced = synced_.files[entry.node];
      const std::string& text = latest.files[entry.node];
      const std::size_t kept_percent = dice.among({0, 0, 100, dice.below(100)});
      const bool has_grown = text.starts_with(synced);
      const std::size_t kept = synced.size() + (text.size() - synced.size()) * kept_percent / 100;
      put_file(inner, has_grown ? text.substr(0, kept) : synced);
    }
  }
}

}  // namespace reknit::simulator
