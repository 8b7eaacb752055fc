#include "run/follow/feed.h"

namespace reknit::follow {

Feed::Feed(events::EventSource& source, const events::Position& from, std::size_t most_bytes)
    : most_bytes_(most_bytes), durable_(from), thread_([this, &source, from] {
        std::exception_ptr failure;
        try {
          source.run(from, *this);
        } catch (...) {
          failure = std::current_exception();
        }
        const std::lock_guard lock(mutex_);
        failure_ = failure;
        has_returned_ = true;
        changed_.notify_all();
      }) {}

void Feed::take(events::Pack& pack, const std::function<void()>& meanwhile) {
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, std::chrono::milliseconds(50),
                            [&] { return bytes_ < most_bytes_ || is_closed_; })) {
    lock.unlock();
    meanwhile();
    lock.lock();
  }
  // An idle source would otherwise fill the queue with nothing while the target is away.
  if (!packs_.empty() && packs_.back().events.empty() && !packs_.back().lacks_start &&
      packs_.back().warnings.empty() && packs_.back().is_open == pack.is_open) {
    packs_.pop_back();
  }
  std::vector<events::Event> events = std::exchange(pack.events, {});
  pack.events.reserve(events.size());
  packs_.push_back(pack);
  packs_.back().events = std::move(events);
  bytes_ += std::exchange(pack.bytes, 0);
  pack.new_tables.clear();
  pack.warnings.clear();
  pack.lacks_start = false;
  changed_.notify_all();
}

std::optional<events::Pack> Feed::next(std::chrono::milliseconds wait) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, wait, [&] { return !packs_.empty() || has_returned_; });
  if (packs_.empty()) return std::nullopt;
  events::Pack pack = std::move(packs_.front());
  packs_.pop_front();
  bytes_ -= pack.bytes;
  changed_.notify_all();
  return pack;
}

bool Feed::has_next() const {
  const std::lock_guard lock(mutex_);
  return !packs_.empty();
}

bool Feed::has_ended() const {
  const std::lock_guard lock(mutex_);
  return has_returned_ && packs_.empty();
}

std::exception_ptr Feed::close() {
  is_closed_ = true;
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
  return failure_;
}

void Feed::confirm(const events::Position& position) {
  const std::lock_guard lock(mutex_);
  durable_ = position;
}

events::Position Feed::durable() const {
  const std::lock_guard lock(mutex_);
  return durable_;
}

}  // namespace reknit::follow
