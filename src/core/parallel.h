#pragma once

#include <cstddef>
#include <functional>

namespace reknit {

// Calls run(0) to run(count - 1), starting them in that order, on at most this many threads, of
// which the caller's is one. If any throws, the first exception is thrown when all have ended.
void run_tasks(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& run);

}  // namespace reknit
