#include "run/pacer.h"

#include <algorithm>
#include <thread>

#include "reknit/error.h"

namespace reknit {

Pacer::Pacer(double rows_per_second, Journal& journal)
    : rows_per_second_(rows_per_second), journal_(journal) {
  if (rows_per_second >= 0) return;
  throw Error(ErrorKind::manifest, "--max-rate must be a number of rows a second, above 0");
}

std::size_t Pacer::evened(std::size_t rows) const {
  constexpr double writes_per_second = 5;
  if (rows_per_second_ == 0) return rows;
  return static_cast<std::size_t>(
      std::clamp(rows_per_second_ / writes_per_second, 1.0, static_cast<double>(rows)));
}

void Pacer::wait_for(std::size_t rows) {
  using Seconds = std::chrono::duration<double>;
  constexpr Seconds longest_sleep{0.05};
  if (rows_per_second_ == 0) return;
  const Clock::time_point start = last_write_.value_or(Clock::now());
  const Seconds share{static_cast<double>(rows) / rows_per_second_};
  for (Seconds left; (left = share - (Clock::now() - start)) > Seconds::zero();) {
    journal_.poll();
    std::this_thread::sleep_for(std::min(left, longest_sleep));
  }
  last_write_ = Clock::now();
}

}  // namespace reknit
