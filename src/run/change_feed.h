#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ledger/ledger.h"

namespace reknit {

// Moves logged changes from the ledger to the end of the user's file, each once. The ledger notes
// where in the file they start, so after a crash the lines that are there already are known.
class ChangeFeed {
 public:
  // Throws a `manifest` error if the file cannot be written.
  explicit ChangeFeed(std::string path);
  ~ChangeFeed();
  ChangeFeed(const ChangeFeed&) = delete;
  ChangeFeed& operator=(const ChangeFeed&) = delete;

  // Call when the target has all that the ledger promised.
  void drain(Ledger& ledger, Scratch& scratch);

  // The epoch of the first changes that no feed has got, from this epoch on. 0 if there are none.
  static std::uint64_t first_waiting(const Store& store, std::uint64_t from_epoch = 0);

 private:
  bool open();
  std::uint64_t size() const;
  std::string read(std::uint64_t offset, std::size_t most_bytes) const;
  void append(std::string_view text);
  void end_last_line();
  [[noreturn]] void fail() const;

  std::string path_;
  int descriptor_ = -1;
  bool is_regular_ = true;  // Or else a pipe or a terminal, which cannot be read back.
};

}  // namespace reknit
