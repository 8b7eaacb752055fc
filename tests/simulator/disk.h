#pragma once

#include <sys/types.h>

#include <map>
#include <string>

#include "dice.h"

namespace reknit::simulator {

// Knows what of a folder in tmpfs would outlive a power cut: a file's bytes and a folder's names,
// each as they were when it was last synced. POSIX promises no more.
class Disk {
 public:
  // Makes the folder anew.
  explicit Disk(std::string root);

  void sync(int descriptor);
  void sync_all() { synced_ = now(); }
  // Each folder keeps or loses its unsynced changes, and each file some of its unsynced end.
  void cut_power(Dice& dice);

 private:
  struct Name {
    ino_t node = 0;
    bool is_folder = false;
  };
  using Names = std::map<std::string, Name>;
  struct Image {
    ino_t root = 0;
    std::map<ino_t, Names> folders;
    std::map<ino_t, std::string> files;
  };

  static Names names_in(int folder);
  static void copy(const std::string& path, ino_t node, Image& into);
  Image now() const;
  void rebuild(const std::string& path, ino_t node, Image& latest, Dice& dice,
               std::map<ino_t, std::string>& written);

  std::string root_;
  Image synced_;
};

// Empty if there is no such file.
std::string text_of_file(const std::string& path);
void put_file(const std::string& path, const std::string& text);
void remove_folder(const std::string& path);

}  // namespace reknit::simulator
