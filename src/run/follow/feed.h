#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "source/events/event_source.h"

namespace reknit::follow {

// Runs a source on a thread of its own, a bounded number of bytes ahead of the follower.
class Feed final : private events::PackSink {
 public:
  Feed(events::EventSource& source, const events::Position& from, std::size_t most_bytes);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() override { close(); }

  // Nothing if none came in that time.
  std::optional<events::Pack> next(std::chrono::milliseconds wait);
  bool has_next() const;
  // The source has ended or failed, and all its packs have been taken.
  bool has_ended() const;
  // Stops the source. Returns its failure, if any.
  std::exception_ptr close();

  void confirm(const events::Position& position);
  void set_congested(bool is_congested) { is_congested_ = is_congested; }

 private:
  void take(events::Pack& pack, const std::function<void()>& meanwhile) override;
  bool is_closed() const override { return is_closed_; }
  events::Position durable() const override;
  bool is_congested() const override { return is_congested_; }

  std::size_t most_bytes_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<events::Pack> packs_;
  std::size_t bytes_ = 0;
  events::Position durable_;
  bool has_returned_ = false;
  std::exception_ptr failure_;
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> is_congested_ = false;
  std::thread thread_;
};

}  // namespace reknit::follow
