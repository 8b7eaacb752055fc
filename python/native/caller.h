#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "reknit/options.h"

namespace reknit::python {

// The Python thread that has called the engine. The engine works on a thread of its own, while
// this one handles signals and runs what the engine asks of it, so an iterator that is tied to its
// thread can be read.
class Caller final : public Observer, public std::enable_shared_from_this<Caller> {
 public:
  // Needs the GIL, and waits without it. After Ctrl-C it waits for the work to stop; after a
  // second it leaves the work to stop by itself, so `work` must own all that it uses.
  void run(std::function<void()> work);

  // From the engine's threads. Has the caller run this with the GIL, and throws what it throws.
  void ask(const std::function<void()>& request);
  bool is_stopping() const { return is_stopping_; }

  void progress(std::string_view stage, std::uint64_t done, std::uint64_t total,
                Unit unit) override;
  void following(const FollowStatus& status) override { on_status(status); }
  void warning(const std::string& message) override { log("warning", message); }
  void note(const std::string& message) override { log("info", message); }
  void poll() override;

  // The work looks at is_stopping() itself, and is left to finish what it has begun.
  bool stops_itself = false;
  std::function<void(const FollowStatus&)> on_status = [](const FollowStatus&) {};

 private:
  void log(const char* level, std::string_view message);
  // Returns whether the work is done.
  bool serve();
  void leave();

  std::mutex asking_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* request_ = nullptr;
  std::exception_ptr request_failure_;
  std::exception_ptr work_failure_;
  bool is_done_ = false;
  bool has_left_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::string stage_;
};

// For `atexit`. Python ends a thread that asks for the GIL after that, which aborts the process if
// the thread is in C++. So this stops the runs of daemon threads, and waits a little for them and
// for any that a second Ctrl-C has left.
void stop_runs_at_exit();

}  // namespace reknit::python
