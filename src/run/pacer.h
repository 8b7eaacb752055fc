#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

#include "run/journal.h"

namespace reknit {

// Holds the writes to the target down to a number of rows a second.
class Pacer {
 public:
  // 0 for no limit.
  Pacer(double rows_per_second, Journal& journal);

  bool has_limit() const { return rows_per_second_ > 0; }
  // No more than `rows`, and few enough that a second has several such writes.
  std::size_t evened(std::size_t rows) const;
  // Returns when so many rows are due. Time with nothing to write is not saved up.
  void wait_for(std::size_t rows);

 private:
  using Clock = std::chrono::steady_clock;

  double rows_per_second_;
  Journal& journal_;
  std::optional<Clock::time_point> last_write_;
};

}  // namespace reknit
