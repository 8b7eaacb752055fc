#include "ledger_env.h"

#include <fcntl.h>
#include <rocksdb/env.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <functional>
#include <vector>

#include "findings.h"
#include "machine.h"

namespace reknit::simulator {
namespace {

thread_local std::vector<std::function<void()>> background_jobs;

rocksdb::Status status_for(int error) {
  if (error == 0) return rocksdb::Status::OK();
  return error == ENOSPC ? rocksdb::Status::NoSpace()
                         : rocksdb::Status::IOError(std::strerror(error));
}

// Its writes and syncs meet the machine in system_calls.cpp, as the engine's own do.
class LedgerFile final : public rocksdb::WritableFile, public rocksdb::Directory {
 public:
  explicit LedgerFile(int descriptor) : descriptor_(descriptor) {}
  LedgerFile(const LedgerFile&) = delete;
  LedgerFile& operator=(const LedgerFile&) = delete;
  ~LedgerFile() override { ::close(descriptor_); }

  using WritableFile::Append;
  rocksdb::Status Append(const rocksdb::Slice& bytes) override {
    return status_for(::write(descriptor_, bytes.data(), bytes.size()) < 0 ? errno : 0);
  }
  rocksdb::Status Sync() override { return status_for(::fdatasync(descriptor_) < 0 ? errno : 0); }
  rocksdb::Status Fsync() override { return Sync(); }
  rocksdb::Status Flush() override { return rocksdb::Status::OK(); }
  rocksdb::Status Close() override { return rocksdb::Status::OK(); }

 private:
  int descriptor_;
};

class SilentLogger final : public rocksdb::Logger {
 public:
  void LogHeader(const char* /*format*/, va_list /*arguments*/) override {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

class LedgerEnv final : public rocksdb::EnvWrapper {
 public:
  LedgerEnv() : EnvWrapper(Env::Default()) {}

  rocksdb::Status NewWritableFile(const std::string& path,
                                  std::unique_ptr<rocksdb::WritableFile>* file,
                                  const rocksdb::EnvOptions& /*options*/) override {
    // RocksDB does without this file, which only its tools read, and which is most of an opening.
    if (path.find("/OPTIONS-") != std::string::npos) return rocksdb::Status::NotSupported();
    if (const int error = Machine::running->change_names(true)) return status_for(error);
    return open(path, O_RDWR | O_CREAT | O_TRUNC, *file);
  }
  rocksdb::Status ReopenWritableFile(const std::string& path,
                                     std::unique_ptr<rocksdb::WritableFile>* file,
                                     const rocksdb::EnvOptions& /*options*/) override {
    return open(path, O_RDWR | O_APPEND, *file);
  }
  rocksdb::Status NewDirectory(const std::string& path,
                               std::unique_ptr<rocksdb::Directory>* folder) override {
    return open(path, O_RDONLY, *folder);
  }
  rocksdb::Status RenameFile(const std::string& from, const std::string& to) override {
    const int error = Machine::running->change_names(false);
    return error != 0 ? status_for(error) : target()->RenameFile(from, to);
  }
  rocksdb::Status LinkFile(const std::string& from, const std::string& to) override {
    reach("path", "ingested file");
    const int error = Machine::running->change_names(true);
    return error != 0 ? status_for(error) : target()->LinkFile(from, to);
  }
  rocksdb::Status DeleteFile(const std::string& path) override {
    const int error = Machine::running->change_names(false);
    return error != 0 ? status_for(error) : target()->DeleteFile(path);
  }
  // Or RocksDB would start a thread to wait for room.
  rocksdb::Status GetFreeSpace(const std::string& /*path*/, std::uint64_t* /*bytes*/) override {
    return rocksdb::Status::NotSupported();
  }
  rocksdb::Status NewLogger(const std::string& /*path*/,
                            std::shared_ptr<rocksdb::Logger>* logger) override {
    *logger = std::make_shared<SilentLogger>();
    return rocksdb::Status::OK();
  }

  void Schedule(void (*job)(void*), void* argument, Priority priority, void* /*tag*/,
                void (* /*cancel*/)(void*)) override {
    // Flushes go first. A compaction would wait for the very ingestion that waits for a flush.
    background_jobs.emplace(priority == HIGH ? background_jobs.begin() : background_jobs.end(),
                            [job, argument] { job(argument); });
  }
  int UnSchedule(void* /*tag*/, Priority /*priority*/) override { return 0; }
  void IncBackgroundThreadsIfNeeded(int /*count*/, Priority /*priority*/) override {}
  int GetBackgroundThreads(Priority priority) override { return priority == BOTTOM ? 0 : 1; }

 private:
  template <typename Handle>
  static rocksdb::Status open(const std::string& path, int flags, std::unique_ptr<Handle>& handle) {
    const int descriptor = ::open(path.c_str(), flags, S_IRUSR | S_IWUSR);
    if (descriptor < 0) return status_for(errno);
    handle = std::make_unique<LedgerFile>(descriptor);
    return rocksdb::Status::OK();
  }
};

}  // namespace

rocksdb::Env* ledger_env() {
  static LedgerEnv env;
  return &env;
}

bool has_background_job() {
  return !background_jobs.empty();
}

void run_background_job() {
  if (background_jobs.empty()) return;
  reach("path", "background job");
  const std::function<void()> job = std::move(background_jobs.front());
  background_jobs.erase(background_jobs.begin());
  job();
}

}  // namespace reknit::simulator
