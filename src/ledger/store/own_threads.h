#pragma once

#include <rocksdb/env.h>

#include <chrono>
#include <future>
#include <list>
#include <mutex>

namespace reknit {

// Runs each of a store's background jobs on a thread that ends with it. RocksDB's own pools last
// as long as the process, so a child that is forked after a run would wait for threads it lacks.
class OwnThreads final : public rocksdb::EnvWrapper {
 public:
  OwnThreads() : EnvWrapper(Env::Default()) {}

  void Schedule(void (*job)(void*), void* argument, Priority /*priority*/, void* /*tag*/,
                void (* /*cancel*/)(void*)) override {
    const std::lock_guard lock(mutex_);
    jobs_.remove_if([](const std::future<void>& earlier) {
      return earlier.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    jobs_.push_back(std::async(std::launch::async, job, argument));
  }

  int UnSchedule(void* /*tag*/, Priority /*priority*/) override { return 0; }
  void IncBackgroundThreadsIfNeeded(int /*count*/, Priority /*priority*/) override {}
  // RocksDB itself limits how many jobs it schedules, and asks only whether a pool exists.
  int GetBackgroundThreads(Priority priority) override { return priority == BOTTOM ? 0 : 1; }

 private:
  std::mutex mutex_;
  std::list<std::future<void>> jobs_;
};

}  // namespace reknit
