#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "reknit/follow.h"

namespace httplib {
class Server;
}

namespace reknit::follow {

// Knows how the follower is doing, and serves that to Prometheus. Safe from any thread.
class Monitor {
 public:
  // With no address it serves nothing. Throws a `manifest` error if it cannot listen there.
  explicit Monitor(const std::string& address);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  // It works out the rate and the lag by itself.
  void update(FollowStatus status);
  // The graph lacks changes that were committed from then on. 0 if it lacks none.
  void set_behind_since(std::uint64_t milliseconds_since_1970);
  void set_streaming(bool is_streaming) { is_streaming_ = is_streaming; }
  FollowStatus status() const;

 private:
  using Clock = std::chrono::steady_clock;

  mutable std::mutex mutex_;
  FollowStatus status_;
  std::uint64_t behind_since_ms_ = 0;
  std::deque<std::pair<Clock::time_point, std::uint64_t>> totals_;  // Of the last seconds.
  std::unique_ptr<httplib::Server> server_;
  std::atomic<bool> is_streaming_ = false;
  std::thread thread_;
};

}  // namespace reknit::follow
