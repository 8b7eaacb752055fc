#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/ledger.h"

// A scan of the target takes time, in which a writer may move on. While a reader holds a lock on
// the file `watch`, the writer notes there a hash of each element before it sends it. So the reader
// knows which differences from its own view of the ledger prove nothing, and nobody waits.
namespace reknit {

// The reader's side. Make it before opening the ledger.
class Watch {
 public:
  explicit Watch(const std::string& state_dir);

  // Learns what has been sent so far in the epochs after this one. Returns whether there were any.
  bool look_after(std::uint64_t epoch);
  bool has_seen(std::string_view element) const;

 private:
  std::unique_ptr<File> file_;  // Null if nothing has ever written here.
  std::vector<std::uint64_t> hashes_;
};

// The writer's side.
class Watched {
 public:
  explicit Watched(const std::string& state_dir);

  // Call before any of the promised rows is sent.
  void announce(const Ledger& ledger);

 private:
  bool is_watched();

  File file_;
};

}  // namespace reknit
