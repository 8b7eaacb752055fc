#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace reknit {

// Makes batches a little before they are needed. One thread makes them all, since the scheduler
// leaves a short-lived one on the core that started it.
class ReadAhead {
 public:
  // An empty batch is the last.
  explicit ReadAhead(std::function<std::string()> make);

  // Throws what `make` threw, in its turn.
  std::string take();

 private:
  void work(const std::stop_token& stop);

  std::function<std::string()> make_;
  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  std::deque<std::string> batches_;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  std::jthread thread_;  // Last, so that it ends before the rest is destroyed.
};

}  // namespace reknit
