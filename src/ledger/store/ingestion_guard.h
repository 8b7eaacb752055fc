#pragma once

#include <rocksdb/env.h>

#include <mutex>
#include <set>
#include <string>

namespace reknit {

// When an ingestion fails, RocksDB 7.8 deletes the files that it was taking in, although its list
// of files may already name them, as after a failed sync. The store could then never be opened. So
// they are kept, and the next opening deletes those that the list lacks.
class IngestionGuard final : public rocksdb::EnvWrapper {
 public:
  using EnvWrapper::EnvWrapper;

  // Only an ingestion links files. It tries that even where it then has to copy them.
  rocksdb::Status LinkFile(const std::string& from, const std::string& to) override {
    const std::lock_guard lock(mutex_);
    kept_.insert(to);
    return target()->LinkFile(from, to);
  }

  rocksdb::Status DeleteFile(const std::string& path) override {
    return is_kept(path) ? rocksdb::Status::OK() : target()->DeleteFile(path);
  }

  void note_success() {
    const std::lock_guard lock(mutex_);
    kept_.clear();
  }

 private:
  bool is_kept(const std::string& path) {
    const std::lock_guard lock(mutex_);
    return kept_.contains(path);
  }

  std::mutex mutex_;
  std::set<std::string> kept_;
};

}  // namespace reknit
