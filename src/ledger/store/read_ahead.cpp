#include "ledger/store/read_ahead.h"

#include <utility>

namespace reknit {

ReadAhead::ReadAhead(std::function<std::string()> make)
    : make_(std::move(make)), thread_([this](const std::stop_token& stop) { work(stop); }) {}

std::string ReadAhead::take() {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return has_ended_ || !batches_.empty(); });
  if (batches_.empty() && failure_) std::rethrow_exception(failure_);
  if (batches_.empty()) return {};
  std::string batch = std::move(batches_.front());
  batches_.pop_front();
  has_changed_.notify_all();
  return batch;
}

void ReadAhead::work(const std::stop_token& stop) {
  constexpr std::size_t most_batches = 8;
  // It starts with few, since a short walk wastes what was read for it.
  for (std::size_t made = 1; !has_ended_ && !stop.stop_requested(); ++made) {
    std::string batch;
    std::exception_ptr failure;
    try {
      batch = make_();
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex_);
    failure_ = failure;
    has_ended_ = batch.empty();
    if (!has_ended_) batches_.push_back(std::move(batch));
    has_changed_.notify_all();
    has_changed_.wait(lock, stop, [&] {
      return has_ended_ || batches_.size() < std::min(made / 2 + 1, most_batches);
    });
  }
}

}  // namespace reknit
