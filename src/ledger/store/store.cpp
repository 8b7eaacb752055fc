#include "ledger/store/store.h"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/perf_level.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <rocksdb/write_batch.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "core/bytes.h"
#include "core/file.h"
#include "core/parallel.h"
#include "core/sorter_entry.h"
#include "core/surroundings.h"
#include "ledger/store/commit_chain.h"
#include "ledger/store/damage.h"
#include "ledger/store/ingestion_guard.h"
#include "ledger/store/own_threads.h"
#include "ledger/store/read_ahead.h"
#include "reknit/error.h"

namespace reknit {
namespace {

constexpr std::uint64_t file_bytes = 128 << 20;
// Short runs end before RocksDB has compacted anything. At this many files, one waits for it.
constexpr std::uint64_t most_level_zero_files = 12;
// A reader can lose a race with the writer, which deletes files that it has compacted.
constexpr int reader_attempts = 25;

void check(const rocksdb::Status& status) {
  if (status.ok()) return;
  if (status.IsCorruption()) throw DamagedLedger(status.ToString());
  throw Error(ErrorKind::target, "the ledger failed: " + status.ToString(),
              "--state-dir and --staging-dir need writable folders with free space");
}

std::string stored_key(Table table, std::string_view key) {
  return std::string(1, static_cast<char>(table)).append(key);
}

// Calls write(key, value) with the last change of each key, in order.
template <typename Write>
void for_each_change(Table table, Sorter& changes, const Write& write) {
  std::string key(1, static_cast<char>(table));
  std::string value;
  for (SortedReader reader = changes.read(); reader.valid();) {
    key.resize(1);
    key.append(reader.key());
    do {
      value.assign(reader.value());
      reader.next();
    } while (reader.valid() && reader.key() == std::string_view(key).substr(1));
    write(key, value);
  }
}

rocksdb::Options make_options(std::size_t memory_limit_bytes) {
  rocksdb::BlockBasedTableOptions tables;
  tables.block_size = 4 << 10;
  tables.block_cache = rocksdb::NewLRUCache(memory_limit_bytes / 16);
  tables.checksum = rocksdb::kXXH3;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  options.compression = rocksdb::kLZ4Compression;
  options.compression_opts.level = 1;
  options.level_compaction_dynamic_level_bytes = true;
  options.write_buffer_size = std::clamp<std::size_t>(memory_limit_bytes / 32, 4 << 20, 64 << 20);
  // Otherwise a follower's logs grow for weeks, and each reader replays them.
  options.max_total_wal_size = options.write_buffer_size;
  options.max_manifest_file_size = 1 << 20;
  options.allow_fallocate = false;
  options.max_file_opening_threads = 1;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 1;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

}  // namespace

struct Cursor::State {
  static constexpr std::size_t steps_before_reading_ahead = 2000;
  static constexpr std::size_t read_ahead_bytes = std::size_t{128} << 10;

  Table table{};
  std::size_t far_seeks = 0;
  std::uint64_t rows_read = 0;
  std::atomic<std::uint64_t>* all_rows_read = nullptr;
  std::string limit;
  rocksdb::Slice limit_slice;
  std::unique_ptr<rocksdb::Iterator> iterator;

  // A long walk is read in batches, by another thread.
  std::size_t steps = 0;  // Since the last seek.
  std::string batch;
  std::size_t batch_place = 0;
  std::optional<ReadAhead> batches;

  std::string read_batch() const {
    rocksdb::SetPerfLevel(rocksdb::kDisable);  // For this thread. Counting is a fifth of a step.
    std::string rows(read_ahead_bytes, '\0');
    std::size_t used = 0;
    for (; iterator->Valid(); iterator->Next()) {
      const std::string_view key = iterator->key().ToStringView().substr(1);
      const std::string_view value = iterator->value().ToStringView();
      const std::size_t most_bytes = sorting::most_header_bytes + key.size() + value.size();
      if (used > 0 && used + most_bytes > rows.size()) break;
      if (most_bytes > rows.size()) rows.resize(most_bytes);
      used = sorting::write_entry(rows.data() + used, key, value) - rows.data();
    }
    rows.resize(used);
    check(iterator->status());
    return rows;
  }
};

Cursor::Cursor(std::unique_ptr<State> state) : state_(std::move(state)) {}
Cursor::Cursor(Cursor&&) noexcept = default;
Cursor::~Cursor() {
  if (state_) *state_->all_rows_read += state_->rows_read;
}

void Cursor::seek(std::string_view key) {
  constexpr int steps_cheaper_than_a_seek = 6;
  // Where the keys keep lying far apart, stepping is tried only now and then.
  constexpr std::size_t far_seeks_between_tries = 8;
  const int most_steps =
      state_->far_seeks % far_seeks_between_tries == 0 ? steps_cheaper_than_a_seek : 1;
  for (int step = 0; has_started_; ++step) {
    if (!is_valid_ || key_ >= key) return;
    if (step == most_steps) break;
    next();
  }
  if (has_started_) ++state_->far_seeks;
  has_started_ = true;
  ++state_->rows_read;
  state_->batches.reset();
  state_->steps = 0;
  state_->iterator->Seek(stored_key(state_->table, key));
  settle();
}

void Cursor::next() {
  State& state = *state_;
  ++state.rows_read;
  if (!state.batches) {
    state.iterator->Next();
    if (++state.steps <= State::steps_before_reading_ahead) return settle();
    state.batch_place = state.batch.size();
    state.batches.emplace([&state] { return state.read_batch(); });
  }
  if (state.batch_place == state.batch.size()) {
    state.batch = state.batches->take();
    state.batch_place = 0;
    is_valid_ = !state.batch.empty();
    if (!is_valid_) return;
  }
  const sorting::Entry row = sorting::entry_at(state.batch.data() + state.batch_place);
  state.batch_place = row.end() - state.batch.data();
  key_ = row.key;
  value_ = row.value;
}

void Cursor::settle() {
  is_valid_ = state_->iterator->Valid();
  if (!is_valid_) return check(state_->iterator->status());
  key_ = state_->iterator->key().ToStringView().substr(1);
  value_ = state_->iterator->value().ToStringView();
}

Writes::Writes(Scratch& scratch) : scratch_(scratch) {
  for (auto& table : tables_) table = std::make_unique<Sorter>(scratch);
}

struct Store::State {
  OwnThreads threads;
  IngestionGuard env{surroundings().ledger_env != nullptr ? surroundings().ledger_env : &threads};
  rocksdb::Options options;
  std::unique_ptr<rocksdb::DB> db;
  // The outbox is written once and dropped whole, so it is kept apart from the rest.
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  std::string folder;
  std::uint64_t commits = 0;
  bool is_writer = false;
  bool has_cleared_outbox = false;
  bool has_ingested = false;  // Since the outbox was cleared.
  std::atomic<std::uint64_t> rows_read = 0;
  std::uint64_t bytes_written = 0;

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { close(); }

  void close() {
    for (rocksdb::ColumnFamilyHandle* family : std::exchange(families, {}))
      db->DestroyColumnFamilyHandle(family).PermitUncheckedError();
    db.reset();
    // RocksDB's files follow the umask. Until now only their folder has kept others out.
    if (is_writer) make_private(folder);
  }

  rocksdb::ColumnFamilyHandle* family(Table table) const {
    return families[table == Table::outbox ? 1 : 0];
  }

  std::uint64_t property(Table table, const std::string& name) const {
    std::string text;
    return db->GetProperty(family(table), name, &text) ? std::stoull(text) : 0;
  }

  std::vector<std::string> write_files(Table table, Sorter& changes, Scratch& scratch) const {
    std::vector<std::string> paths;
    rocksdb::Options file_options = options;
    // Owners are half of the ledger, and are read only when they change.
    if (table == Table::owner) {
      file_options.compression = rocksdb::kZSTD;
      file_options.compression_opts.max_dict_bytes = 16 << 10;
      file_options.compression_opts.zstd_max_train_bytes = 1 << 20;
      file_options.compression_opts.max_dict_buffer_bytes = 2 << 20;
      file_options.compression_opts.use_zstd_dict_trainer = false;
    }
    rocksdb::SstFileWriter writer({}, file_options, family(table), /*invalidate_page_cache=*/false);
    bool is_open = false;
    for_each_change(table, changes, [&](const std::string& key, const std::string& value) {
      if (!std::exchange(is_open, true))
        check(writer.Open(paths.emplace_back(scratch.fresh_path())));
      check(value.empty() ? writer.Delete(key) : writer.Put(key, value));
      if (writer.FileSize() < file_bytes) return;
      check(writer.Finish());
      is_open = false;
    });
    if (is_open) check(writer.Finish());
    return paths;
  }
};

bool Store::exists(const std::string& folder) {
  std::error_code ignored;
  const auto has_root = [&] { return std::filesystem::exists(folder + "/CURRENT", ignored); };
  if (has_root()) return true;
  // A store that was stopped while it was being made has no data yet.
  for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
    const bool has_data = file.path().extension() == ".sst" || file.path().extension() == ".log";
    if (has_data && !has_root()) throw DamagedLedger(folder + "/CURRENT is missing");
  }
  return has_root();
}

Store::Store(const std::string& folder, Access access, std::size_t memory_limit_bytes)
    : state_(std::make_unique<State>()) {
  state_->options = make_options(memory_limit_bytes);
  state_->options.env = &state_->env;
  state_->folder = folder;
  state_->is_writer = access == Access::write;
  for (int attempt = 1;; ++attempt) {
    try {
      open(folder);
      return;
    } catch (const Error&) {
      if (state_->is_writer || attempt == reader_attempts) throw;
      state_->close();
      std::this_thread::sleep_for(std::chrono::milliseconds(attempt));
    }
  }
}

void Store::open(const std::string& folder) {
  const rocksdb::Options& options = state_->options;
  std::vector<rocksdb::ColumnFamilyDescriptor> families = {
      {rocksdb::kDefaultColumnFamilyName, options}};
  rocksdb::DB* db = nullptr;
  rocksdb::Status status;
  const bool existed = exists(folder);
  if (state_->is_writer) {
    families.emplace_back("outbox", options);
    status = rocksdb::DB::Open(options, folder, families, &state_->families, &db);
  } else {
    status = rocksdb::DB::OpenForReadOnly(options, folder, families, &state_->families, &db);
  }
  if (existed && (status.IsPathNotFound() || status.IsNotFound()))
    throw DamagedLedger(status.ToString());
  if (existed && (status.IsInvalidArgument() || status.IsNotSupported()))
    throw DamagedLedger(status.ToString() + "; or a later release of Reknit wrote it");
  check(status);
  state_->db.reset(db);
  if (state_->is_writer) make_private(folder);
  const std::optional<std::uint64_t> commits = count_commits(*this);
  if (!commits) throw DamagedLedger(folder + " lacks some of its commits");
  state_->commits = *commits;
}

Store::~Store() {
  for (const Table table : {Table::meta, Table::outbox}) {
    const auto is_compacting = [&] {
      return state_->property(table, "rocksdb.background-errors") == 0 &&
             state_->property(table, "rocksdb.compaction-pending") +
                     state_->property(table, "rocksdb.num-running-compactions") >
                 0;
    };
    while (state_->is_writer &&
           state_->property(table, "rocksdb.num-files-at-level0") >= most_level_zero_files &&
           is_compacting()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

std::optional<std::string> Store::get(Table table, std::string_view key) const {
  ++state_->rows_read;
  std::string value;
  const rocksdb::Status status =
      state_->db->Get({}, state_->family(table), stored_key(table, key), &value);
  if (status.IsNotFound()) return std::nullopt;
  check(status);
  return value;
}

Cursor Store::cursor(Table table) const {
  auto cursor = std::make_unique<Cursor::State>();
  cursor->table = table;
  cursor->all_rows_read = &state_->rows_read;
  cursor->limit = after_prefix(stored_key(table, {}));
  cursor->limit_slice = cursor->limit;
  rocksdb::ReadOptions options;
  options.iterate_upper_bound = &cursor->limit_slice;
  options.fill_cache = false;
  cursor->iterator.reset(state_->db->NewIterator(options, state_->family(table)));
  return Cursor(std::move(cursor));
}

std::uint64_t Store::rows_read() const {
  return state_->rows_read;
}

std::uint64_t Store::bytes_written() const {
  return state_->bytes_written;
}

void Store::commit(Writes& writes, unsigned threads, Durability durability) {
  add_to_chain(writes, state_->commits);
  write(writes, threads, durability);
  ++state_->commits;
}

void Store::write(Writes& writes, unsigned threads, Durability durability) {
  std::vector<std::pair<std::uint64_t, Table>> tables;
  std::uint64_t total_bytes = 0;
  for (std::size_t index = 0; index < table_count; ++index) {
    const auto table = static_cast<Table>(index);
    total_bytes += tables.emplace_back(writes.of(table).size_bytes(), table).first;
  }
  state_->bytes_written += total_bytes;

  if (total_bytes < surroundings().logged_commit_bytes) {
    rocksdb::WriteBatch batch;
    for (const auto& entry : tables) {
      const Table table = entry.second;
      rocksdb::ColumnFamilyHandle* family = state_->family(table);
      for_each_change(table, writes.of(table), [&](const auto& key, const auto& value) {
        check(value.empty() ? batch.Delete(family, key) : batch.Put(family, key, value));
      });
    }
    rocksdb::WriteOptions options;
    options.sync = durability == Durability::at_once;
    return check(state_->db->Write(options, &batch));
  }

  std::sort(tables.rbegin(), tables.rend());
  std::array<std::vector<std::string>, table_count> files;
  run_tasks(tables.size(), threads, [&](std::size_t task) {
    const Table table = tables[task].second;
    files.at(task) = state_->write_files(table, writes.of(table), writes.scratch_);
    writes.of(table).clear();
  });
  std::vector<rocksdb::IngestExternalFileArg> ingestions(state_->families.size());
  for (std::size_t task = 0; task < tables.size(); ++task) {
    const Table table = tables[task].second;
    rocksdb::IngestExternalFileArg& ingestion = ingestions[table == Table::outbox ? 1 : 0];
    ingestion.column_family = state_->family(table);
    ingestion.options.move_files = true;
    ingestion.options.write_global_seqno = false;
    for (const std::string& path : files.at(task)) ingestion.external_files.push_back(path);
  }
  std::erase_if(ingestions, [](const auto& ingestion) { return ingestion.external_files.empty(); });
  check(state_->db->IngestExternalFiles(ingestions));
  state_->env.note_success();
  state_->has_ingested = true;
}

void Store::compact(std::optional<Table> table) {
  rocksdb::CompactRangeOptions how;
  how.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForce;
  if (table) {
    const std::string first = stored_key(*table, {});
    const std::string last = after_prefix(first);
    const rocksdb::Slice begin(first);
    const rocksdb::Slice end(last);
    return check(state_->db->CompactRange(how, state_->family(*table), &begin, &end));
  }
  check(state_->db->Flush({}, state_->families));
  for (rocksdb::ColumnFamilyHandle* family : state_->families)
    check(state_->db->CompactRange(how, family, nullptr, nullptr));
}

void Store::clear_outbox(std::string_view first_page) {
  rocksdb::ColumnFamilyHandle* family = state_->family(Table::outbox);
  // Each dropped range slows every later read, and a follower would drop hundreds a second.
  if (state_->has_cleared_outbox && !state_->has_ingested) {
    rocksdb::WriteBatch batch;
    Cursor pages = cursor(Table::outbox);
    for (pages.seek(first_page); pages.valid(); pages.next())
      check(batch.Delete(family, stored_key(Table::outbox, pages.key())));
    return check(state_->db->Write({}, &batch));
  }
  state_->has_cleared_outbox = true;
  state_->has_ingested = false;
  const std::string first = stored_key(Table::outbox, {});
  rocksdb::WriteBatch batch;
  // RocksDB 7.8 aborts if the disk is full when a compaction of nothing but a dropped range ends.
  // A row outside the table keeps that from being all.
  check(batch.Put(family, stored_key(Table::meta, {}), {}));
  check(batch.DeleteRange(family, first, after_prefix(first)));
  check(state_->db->Write({}, &batch));
  if (state_->property(Table::outbox, "rocksdb.live-sst-files-size") >
      surroundings().logged_commit_bytes / 8) {
    check(state_->db->CompactRange({}, family, nullptr, nullptr));
  }
}

}  // namespace reknit
