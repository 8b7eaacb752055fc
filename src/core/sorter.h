#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.h"

namespace reknit {

class File;

// The memory that a run's sorters share, and the folder where they put what does not fit.
class Scratch {
 public:
  static constexpr std::string_view fresh_prefix = "scratch-";

  Scratch(std::string folder, std::size_t memory_limit_bytes);

  // Creates the folder if need be.
  std::string path_of(std::string_view name) const;
  std::string fresh_path();

  // Hears of each piece that is sorted or read back, and may throw to stop the work.
  std::function<void()> on_piece = [] {};
  // Whether a writer has another thread sort what it has gathered.
  std::launch launch = std::launch::async;

 private:
  friend class Sorter;
  friend class SortedReader;

  bool reserve(std::size_t bytes);

  std::string folder_;
  std::size_t run_bytes_;
  std::size_t merge_bytes_;
  std::atomic<std::int64_t> free_bytes_;
  std::atomic<std::uint64_t> files_ = 0;
};

// Entries in order of key, in memory or in a stretch of the sorter's file.
struct SortedRun {
  std::string bytes;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Walks a sorter's entries in order. What it returns lasts until next().
class SortedReader {
 public:
  bool valid() const { return !least_->has_ended; }
  std::string_view key() const { return least_->key; }
  std::string_view value() const { return least_->value; }
  void next();

  bool has_prefix(std::string_view prefix) const { return valid() && key().starts_with(prefix); }

 private:
  friend class Sorter;

  // A key's first bytes, which settle most comparisons.
  __extension__ using Lead = unsigned __int128;

  struct Head {
    Lead lead = ~Lead{0};
    bool has_ended = true;
    std::string_view key;
    std::string_view value;
    std::string_view rest;
    std::string buffer;
    std::uint64_t offset = 0;
    std::uint64_t unread = 0;
  };

  SortedReader(std::span<const SortedRun> runs, const File* file, const Scratch& scratch);
  static bool precedes(const Head& left, const Head& right);
  std::size_t first_match_of(const Head& head) const;
  void advance(Head& head) const;
  void refill(Head& head, std::size_t needed) const;

  const Scratch* scratch_;
  const File* file_;
  std::size_t buffer_bytes_;
  std::vector<Head> heads_;
  // A tournament of the heads. The winner of match n goes on to match n / 2, and the loser stays.
  std::vector<Head*> losers_;
  Head* least_ = nullptr;
};

// Sorts any number of entries bytewise by key, in bounded memory. Entries with equal keys from one
// writer keep their order.
class Sorter {
 public:
  // One thread's way in, on a cache line of its own.
  class alignas(64) Writer {
   public:
    explicit Writer(Sorter& sorter) : sorter_(sorter) {}

    void add(std::string_view key, std::string_view value);
    // Makes all that was added readable.
    void flush();

   private:
    void make_room(std::size_t size);

    Sorter& sorter_;
    std::string buffer_;
    std::size_t used_ = 0;
    std::future<std::string> sorting_;  // It gives the buffer before this one back.
  };

  // A sorter with a name can be saved.
  explicit Sorter(Scratch& scratch, std::string name = {});
  ~Sorter();

  void add(std::string_view key, std::string_view value) { writer_.add(key, value); }
  // One entry or more, in order already and written as in sorter_entry.h.
  void add_run(std::string bytes);
  // Nothing may be added while a reader is in use.
  SortedReader read();
  std::uint64_t size_bytes();
  bool has_spilled() const { return file_ != nullptr; }
  void clear();

  // Makes the entries durable, and appends what restore() needs to find them again.
  void save(std::string& out);
  void restore(ByteReader& in);

 private:
  void spill(SortedRun& run);
  void open_file();
  void merge_down();
  SortedRun merged(std::span<const SortedRun> runs);

  Scratch& scratch_;
  std::string name_;
  std::mutex mutex_;
  std::vector<SortedRun> runs_;
  std::unique_ptr<File> file_;
  std::uint64_t file_size_ = 0;
  std::atomic<std::size_t> large_entry_bytes_ = 0;  // The largest, or near it.
  Writer writer_{*this};  // Last, so that its thread ends before the rest is destroyed.
};

}  // namespace reknit
