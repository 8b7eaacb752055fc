#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace reknit {

// A file of Reknit's own, private to its user. Each failure is a `target` error that names it.
class File {
 public:
  // Creates it if it is missing.
  explicit File(std::string path);
  // Null if it is missing.
  static std::unique_ptr<File> for_reading(std::string path);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  std::uint64_t size() const;
  void read(std::uint64_t offset, char* into, std::size_t size) const;
  std::string read_all() const;
  void write(std::uint64_t offset, std::string_view bytes);
  void truncate();
  void sync();
  // Takes a lock that lasts until the file is closed or its process dies.
  bool try_lock();
  // The same, for a lock that any number may hold at once. The file may be only for reading.
  bool try_shared_lock();
  // Whether another holds either kind.
  bool is_locked() const;

 private:
  File(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  bool set_lock(short type);
  [[noreturn]] void fail(std::string_view action) const;

  std::string path_;
  int descriptor_;
};

// With any missing parents, all private to their user.
void make_folder(const std::string& path);
// Takes from others all access to the folder and to the files in it, as far as it can.
void make_private(const std::string& folder);
// Makes durable which names the folder has.
void sync_folder(const std::string& path);

}  // namespace reknit
