#include "caller.h"

#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "values.h"

namespace reknit::python {
namespace {

struct Stopped : std::exception {};

// Each thread that is at work on a run holds a copy.
const std::shared_ptr<int> at_work = std::make_shared<int>();
std::atomic<std::thread::id> exiting_thread;

// That thread itself may still run what other exit handlers ask for.
bool is_outlived() {
  const std::thread::id exiting = exiting_thread;
  return exiting != std::thread::id() && exiting != std::this_thread::get_id();
}

// It ends a thread with no traceback.
[[noreturn]] void throw_system_exit() {
  PyErr_SetNone(PyExc_SystemExit);
  throw py::error_already_set();
}

std::exception_ptr failure_of(const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (const std::exception&) {
    return std::current_exception();
  }
}

}  // namespace

void Caller::run(std::function<void()> work) {
  if (is_outlived()) throw_system_exit();
  const std::shared_ptr<int> waiting = at_work;
  std::thread([working = waiting, caller = shared_from_this(), work = std::move(work)]() mutable {
    const std::shared_ptr<Caller> self = std::move(caller);  // It goes before `working` does.
    std::exception_ptr failure = failure_of(work);
    work = nullptr;
    const std::lock_guard lock(self->mutex_);
    self->work_failure_ = std::move(failure);
    self->is_done_ = true;
    self->changed_.notify_all();
  }).detach();

  std::optional<py::error_already_set> interrupt;
  while (!serve()) {
    if (is_outlived()) {
      leave();
      throw_system_exit();
    }
    if (PyErr_CheckSignals() == 0) continue;
    if (is_stopping_.exchange(true)) {
      leave();
      throw py::error_already_set();
    }
    interrupt.emplace();
  }
  const std::exception_ptr failure = std::exchange(work_failure_, nullptr);
  if (interrupt) throw std::move(*interrupt);
  if (failure) std::rethrow_exception(failure);
}

void Caller::leave() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = has_left_ = true;
  changed_.notify_all();
}

bool Caller::serve() {
  const std::function<void()>* request = nullptr;
  {
    constexpr std::chrono::milliseconds between_signal_checks(50);
    const py::gil_scoped_release no_gil;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, between_signal_checks, [&] { return is_done_ || request_ != nullptr; });
    if (is_done_) return true;
    request = request_;
  }
  if (request == nullptr) return false;
  std::exception_ptr failure = failure_of(*request);
  const std::lock_guard lock(mutex_);
  request_failure_ = std::move(failure);
  request_ = nullptr;
  changed_.notify_all();
  return false;
}

void Caller::ask(const std::function<void()>& request) {
  const std::lock_guard turn(asking_);
  poll();
  std::unique_lock lock(mutex_);
  request_ = &request;
  changed_.notify_all();
  changed_.wait(lock, [&] { return request_ == nullptr || has_left_; });
  if (has_left_) throw Stopped();
  if (request_failure_) std::rethrow_exception(std::exchange(request_failure_, nullptr));
}

void Caller::poll() {
  if (is_stopping_ && !stops_itself) throw Stopped();
}

void Caller::progress(std::string_view stage, std::uint64_t /*done*/, std::uint64_t /*total*/,
                      Unit /*unit*/) {
  poll();
  if (stage != stage_) log("debug", "stage: " + (stage_ = stage));
}

void Caller::log(const char* level, std::string_view message) {
  ask([&] {
    py::module_::import("logging").attr("getLogger")("reknit").attr(level)("%s", to_str(message));
  });
}

void stop_runs_at_exit() {
  using namespace std::chrono_literals;
  exiting_thread = std::this_thread::get_id();
  if (at_work.use_count() == 1) return;
  const py::gil_scoped_release no_gil;
  // One that waits for a silent source never stops, and does no harm.
  const auto until = std::chrono::steady_clock::now() + 3s;
  while (at_work.use_count() > 1 && std::chrono::steady_clock::now() < until)
    std::this_thread::sleep_for(5ms);
}

}  // namespace reknit::python
