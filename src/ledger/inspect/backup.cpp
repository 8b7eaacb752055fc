#include "ledger/inspect/backup.h"

#include <fmt/core.h>
#include <zstd.h>

#include <filesystem>

#include "core/hash.h"
#include "ledger/history.h"
#include "ledger/store/commit_chain.h"
#include "ledger/store/damage.h"

namespace reknit {
namespace {

// After this line and one with the ledger's format come entries: a table, a key and a value.
constexpr std::string_view backup_magic = "reknit backup\n";
constexpr std::uint8_t history_entry = 0xff;  // In place of a table, in the last entry.
constexpr std::size_t backup_step_bytes = 1 << 20;
constexpr int backup_size_bytes = 4;

class BackupWriter {
 public:
  explicit BackupWriter(const std::string& path) : file_(path) {
    if (!state_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(state_.get(), ZSTD_c_checksumFlag, 1);
    plain_ = fmt::format("{}{}\n", backup_magic, Ledger::format_version);
  }

  void add(std::uint8_t table, std::string_view key, std::string_view value) {
    plain_.push_back(static_cast<char>(table));
    put_fixed(plain_, key.size(), backup_size_bytes);
    put_fixed(plain_, value.size(), backup_size_bytes);
    plain_.append(key).append(value);
    if (plain_.size() >= backup_step_bytes) write(ZSTD_e_continue);
  }

  void finish() {
    write(ZSTD_e_end);
    file_.sync();
  }

 private:
  void write(ZSTD_EndDirective directive) {
    ZSTD_inBuffer in{plain_.data(), plain_.size(), 0};
    for (bool is_done = false; !is_done;) {
      ZSTD_outBuffer out{packed_.data(), packed_.size(), 0};
      const std::size_t left = ZSTD_compressStream2(state_.get(), &out, &in, directive);
      if (ZSTD_isError(left) != 0) throw std::bad_alloc();
      file_.write(size_, {packed_.data(), out.pos});
      size_ += out.pos;
      is_done = directive == ZSTD_e_end ? left == 0 : in.pos == in.size;
    }
    plain_.clear();
  }

  File file_;
  std::uint64_t size_ = 0;
  std::string plain_;
  std::string packed_ = std::string(backup_step_bytes, '\0');
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> state_{ZSTD_createCCtx(), &ZSTD_freeCCtx};
};

class BackupReader {
 public:
  explicit BackupReader(const std::string& path) : path_(path) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored)) file_ = File::for_reading(path);
    if (!file_) throw Error(ErrorKind::manifest, "there is no file " + path);
    if (!state_) throw std::bad_alloc();
  }

  // It lasts until the next call.
  std::string_view take(std::size_t size) {
    while (plain_.size() - used_ < size) {
      if (!unpack_more()) refuse("it is cut short");
    }
    used_ += size;
    return std::string_view(plain_).substr(used_ - size, size);
  }

  // Only the end has the checksum.
  void expect_end() {
    while (used_ == plain_.size() && unpack_more()) {
    }
    if (used_ < plain_.size()) refuse("it goes on past its end");
    if (!is_at_end_of_frame_) refuse("it is cut short");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error(ErrorKind::guard, fmt::format("{} is not a sound backup: {}", path_, cause),
                "the ledger is as it was; restore another file that `backup` wrote");
  }

 private:
  bool unpack_more() {
    if (in_.pos == in_.size) {
      packed_.resize(std::min<std::uint64_t>(backup_step_bytes, file_->size() - offset_));
      file_->read(offset_, packed_.data(), packed_.size());
      offset_ += packed_.size();
      in_ = {packed_.data(), packed_.size(), 0};
    }
    const bool has_input = in_.size > 0;
    if (!has_input && is_at_end_of_frame_) return false;
    plain_.erase(0, std::exchange(used_, 0));
    const std::size_t kept = plain_.size();
    plain_.resize(kept + backup_step_bytes);
    ZSTD_outBuffer out{plain_.data(), plain_.size(), kept};
    const std::size_t status = ZSTD_decompressStream(state_.get(), &out, &in_);
    if (ZSTD_isError(status) != 0) refuse(ZSTD_getErrorName(status));
    plain_.resize(out.pos);
    is_at_end_of_frame_ = status == 0;
    return has_input || out.pos > kept;
  }

  std::string path_;
  std::unique_ptr<File> file_;
  std::uint64_t offset_ = 0;
  std::string packed_;
  ZSTD_inBuffer in_{};
  std::string plain_;
  std::size_t used_ = 0;
  bool is_at_end_of_frame_ = false;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
};

struct BackupContent {
  std::string catalog;
  std::string history;
};

BackupContent read_backup(const std::string& path, Writes& rows) {
  BackupReader reader(path);
  if (reader.take(backup_magic.size()) != backup_magic)
    reader.refuse("it starts as something else");
  std::string format;
  while (format.size() < 10 && !format.ends_with('\n')) format += reader.take(1);
  format.pop_back();
  Ledger::check_format(format, "the backup " + path);

  BackupContent content;
  for (std::uint8_t table = 0; table != history_entry;) {
    ByteReader head(reader.take(1 + 2 * backup_size_bytes));
    table = head.byte();
    const std::size_t key_size = head.fixed(backup_size_bytes);
    ByteReader entry(reader.take(key_size + head.fixed(backup_size_bytes)));
    const std::string_view key = entry.take(key_size);
    if (table == history_entry) {
      content.history = entry.rest();
    } else if (table >= table_count) {
      reader.refuse("it has a table that no ledger has");
    } else if (static_cast<Table>(table) == Table::meta && key == Ledger::catalog_key) {
      content.catalog = entry.rest();
    } else {
      rows.put(static_cast<Table>(table), key, entry.rest());
    }
  }
  reader.expect_end();
  if (content.catalog.empty()) reader.refuse("it has no catalog");
  return content;
}

bool holds_another_ledger(const Restoration& how, const Catalog& restored) {
  try {
    if (!Ledger::exists(how.folder)) return false;
    const Ledger ledger(how.folder, Store::Access::read, how.memory_limit_bytes);
    return ledger.catalog().epoch > 0 && ledger.catalog().ledger_id != restored.ledger_id;
  } catch (const DamagedLedger&) {
    return false;
  }
}

void move_path(const std::string& from, const std::string& to) {
  std::error_code error;
  std::filesystem::rename(from, to, error);
  if (error)
    throw Error(ErrorKind::target, fmt::format("cannot write {}: {}", to, error.message()));
  sync_folder(std::filesystem::absolute(to).parent_path());
}

// Removes a file or a folder when it goes, unless that has been moved away.
struct Draft {
  explicit Draft(std::string draft_path) : path(std::move(draft_path)) { remove(); }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { remove(); }

  void remove() const {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path;
};

}  // namespace

bool starts_as_backup(const std::string& path) try {
  return BackupReader(path).take(backup_magic.size()) == backup_magic;
} catch (const Error&) {
  return false;
}

void write_backup(const Ledger& ledger, const std::string& folder, const std::string& path) {
  const Draft draft(path + ".part-" + random_id().substr(0, 8));
  BackupWriter writer(draft.path);
  for (std::uint8_t number = 0; number < table_count; ++number) {
    const auto table = static_cast<Table>(number);
    if (table == Table::outbox || table == Table::changes) continue;
    Cursor rows = ledger.store().cursor(table);
    for (rows.seek({}); rows.valid(); rows.next()) {
      if (table != Table::meta || !rows.key().starts_with(chain_prefix))
        writer.add(number, rows.key(), rows.value());
    }
  }
  const std::unique_ptr<File> history = File::for_reading(history_path(folder));
  writer.add(history_entry, {}, history ? history->read_all() : "");
  writer.finish();
  move_path(draft.path, path);
}

std::uint64_t restore_backup(const Restoration& how, Scratch& scratch) {
  Writes rows(scratch);
  const BackupContent content = read_backup(how.path, rows);
  Catalog catalog = Catalog::unpack(content.catalog);
  if (!how.replaces_another && holds_another_ledger(how, catalog)) {
    throw Error(ErrorKind::guard,
                fmt::format("{} holds another ledger than the one in {}", how.folder, how.path),
                "check the file, --target and --state-dir; --force replaces that ledger");
  }
  catalog.is_restored = true;
  rows.put(Table::meta, Ledger::catalog_key, catalog.pack());

  const Draft draft(how.folder + "/restoring");
  const std::string store = Ledger::store_folder(how.folder);
  make_folder(draft.path + "/new");
  Store(draft.path + "/new", Store::Access::write, how.memory_limit_bytes).commit(rows, 1);
  File(draft.path + "/runs").write(0, content.history);
  std::error_code ignored;
  if (std::filesystem::exists(store, ignored)) move_path(store, draft.path + "/old");
  move_path(draft.path + "/new", store);
  move_path(draft.path + "/runs", history_path(how.folder));
  return catalog.epoch;
}

}  // namespace reknit
