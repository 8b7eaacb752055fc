#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/sorter.h"

namespace rocksdb {
class Iterator;
}

namespace reknit {

// docs/architecture.md gives the layout of each. A table's number starts its keys on disk.
enum class Table : std::uint8_t {
  meta,
  digest,
  owner,
  vertex,
  edge,
  awaited,
  missing,
  reject,
  hidden,
  foreign,
  unapplied,
  edge_id,
  lookup,
  outbox,
  kept,
  stream,
  departed,
  changes,
};
inline constexpr std::size_t table_count = 18;

// Walks one table forwards. What it returns lasts until it moves.
class Cursor {
 public:
  Cursor(Cursor&&) noexcept;
  ~Cursor();

  // Moves to the first key at or after this one, and never back. Nearby keys are cheap.
  void seek(std::string_view key);
  void next();
  bool valid() const { return is_valid_; }
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

  bool has_prefix(std::string_view prefix) const { return is_valid_ && key_.starts_with(prefix); }
  bool find(std::string_view key) {
    seek(key);
    return is_valid_ && key_ == key;
  }

 private:
  friend class Store;
  struct State;

  explicit Cursor(std::unique_ptr<State> state);
  void settle();

  std::unique_ptr<State> state_;
  bool has_started_ = false;
  bool is_valid_ = false;
  std::string_view key_;
  std::string_view value_;
};

// Changes to commit together, in any order and of any size. The last for a key wins.
// Different threads may write to different tables.
class Writes {
 public:
  explicit Writes(Scratch& scratch);

  // An empty value erases the key.
  void put(Table table, std::string_view key, std::string_view value) {
    if (!drops_all_) of(table).add(key, value);
  }
  void erase(Table table, std::string_view key) { put(table, key, {}); }
  void drop_all_to_come() { drops_all_ = true; }
  void forget(Table table) { of(table).clear(); }
  SortedReader read(Table table) { return of(table).read(); }
  bool touches(Table table) { return of(table).size_bytes() > 0; }

 private:
  friend class Store;

  Sorter& of(Table table) { return *tables_.at(static_cast<std::size_t>(table)); }

  Scratch& scratch_;
  std::array<std::unique_ptr<Sorter>, table_count> tables_;
  bool drops_all_ = false;
};

// The ledger's tables, in RocksDB. Reading is safe from any thread.
class Store {
 public:
  enum class Access { read, write };

  // Throws if it holds only part of a store.
  static bool exists(const std::string& folder);
  // For writing, the caller holds the ledger's lock. A reader sees one moment of the store.
  Store(const std::string& folder, Access access, std::size_t memory_limit_bytes);
  ~Store();

  std::optional<std::string> get(Table table, std::string_view key) const;
  Cursor cursor(Table table) const;

  // Since it was opened. A cursor's rows count once it is gone.
  std::uint64_t rows_read() const;
  std::uint64_t bytes_written() const;

  enum class Durability { at_once, with_next };
  // Atomic.
  void commit(Writes& writes, unsigned threads, Durability durability = Durability::at_once);
  // Drops the pages from this key on. Not atomic with anything, and need not be: an epoch reads
  // only its own pages.
  void clear_outbox(std::string_view first_page);
  // Rewrites the files of the table, or of all, without what was erased or replaced.
  void compact(std::optional<Table> table);

 private:
  struct State;

  void open(const std::string& folder);
  void write(Writes& writes, unsigned threads, Durability durability);

  std::unique_ptr<State> state_;
};

}  // namespace reknit
