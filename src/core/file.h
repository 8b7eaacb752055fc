#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace reknit {

// A file of Reknit's own, private to its user. Each failure is a `target` error that names it.
class File {
 public:
  // Creates it if it is missing.
  explicit File(std::string path);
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

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::string path_;
  int descriptor_;
};

// With any missing parents. The last is private to its user.
void make_folder(const std::string& path);

}  // namespace reknit
