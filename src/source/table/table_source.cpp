#include "source/table/table_source.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <utility>

#include "core/archive.h"
#include "core/hash.h"
#include "source/table/cursor.h"
#include "source/table/row_decoder.h"

namespace reknit::tables {

// One connection, shared by sources that are read one after another.
class Snapshot {
 public:
  using Preparation = std::function<void(Database&)>;

  explicit Snapshot(Connection connection) : connection_(std::move(connection)) {}

  void enrol(const TableConnector& table, Preparation prepare) {
    tables_.push_back(table.table);
    for (const Join& join : table.joins) tables_.push_back(join.table);
    preparations_.push_back(std::move(prepare));
  }

  // The first call prepares every source, so that a mistake in the last costs no read of the first.
  Database& database() {
    if (!database_) {
      database_ = open_database(connection_);
      database_->take_snapshot(tables_);
      for (const Preparation& prepare : preparations_) prepare(*database_);
    }
    return *database_;
  }

  const Connection& connection() const { return connection_; }

  void leave() {
    if (++finished_ == preparations_.size()) database_.reset();
  }

 private:
  Connection connection_;
  std::vector<TableName> tables_;
  std::vector<Preparation> preparations_;
  std::size_t finished_ = 0;
  std::unique_ptr<Database> database_;
};

namespace {

class TableBlock final : public Block {
 public:
  TableBlock(std::shared_ptr<const ReadPlan> plan, std::unique_ptr<Rows> rows,
             std::uint64_t rows_before)
      : plan_(std::move(plan)), rows_(std::move(rows)), number_(rows_before) {
    origin = plan_->origin;
    source_bytes = rows_->bytes.size();
    reading = hash_of(rows_->form());
    for (const auto& [name, type, is_array, keeps_spelling] : plan_->fields)
      reading = hash_of(pack(name, type, is_array, keeps_spelling), reading);
  }

  void parse(RecordSink& sink) override {
    RowDecoder decoder(plan_->fields);
    std::vector<Cell> cells;
    while (rows_->next(cells)) {
      const std::uint64_t line = plan_->key_cell ? key_in(cells.at(*plan_->key_cell)) : ++number_;
      if (!sink.recognises(rows_->last_row, line))
        decoder.decode(cells, rows_->is_known_utf8, line, sink);
    }
  }

 private:
  // A position cannot be negative, and is then 0.
  static std::uint64_t key_in(const Cell& cell) {
    std::int64_t key = cell.integer;
    std::from_chars(cell.text.data(), cell.text.data() + cell.text.size(), key);
    return static_cast<std::uint64_t>(std::max<std::int64_t>(key, 0));
  }

  std::shared_ptr<const ReadPlan> plan_;
  std::unique_ptr<Rows> rows_;
  std::uint64_t number_;
};

TableConnector in_schema(TableConnector table, const std::string& schema) {
  if (schema.empty()) return table;
  if (!table.table.has_own_schema) table.table.schema = schema;
  for (Join& join : table.joins) {
    if (!join.table.has_own_schema) join.table.schema = table.table.schema;
  }
  return table;
}

class TableSource final : public Source {
 public:
  TableSource(const TableConnector& table, const Connection& connection, TableUse use,
              std::shared_ptr<Snapshot> snapshot)
      : table_(in_schema(table, connection.setting("default_schema"))),
        use_(std::move(use)),
        window_(window_of(table, use_.range)),
        moves_cursor_(table.time.has_cursor && window_.of_run.empty()),
        cursor_(table_, pack(database_identity(connection), use_.mapping)),
        snapshot_(std::move(snapshot)) {
    snapshot_->enrol(table_, [this](Database& database) { prepare(database); });
  }

  std::unique_ptr<Block> next_block() override {
    if (is_finished_) return nullptr;
    Database& database = snapshot_->database();
    if (!std::exchange(has_started_, true)) {
      Sql select = plan_->select;
      if (use_.most_rows) select << " LIMIT " + std::to_string(*use_.most_rows);
      database.start(select);
    }
    std::unique_ptr<Rows> rows = database.fetch();
    if (!rows) {
      is_finished_ = true;
      snapshot_->leave();
      return nullptr;
    }
    digest_ = digest_of(rows->bytes, hash_of(bytes_of(digest_)));
    const std::uint64_t rows_before = std::exchange(rows_, rows_ + rows->count);
    auto block = std::make_unique<TableBlock>(plan_, std::move(rows), rows_before);
    block->log.continues = !window_.is_open();
    return block;
  }

  // Other tables share the connection, which takes one statement at a time.
  void abandon() override {
    while (next_block()) continue;
  }

  std::uint64_t size_bytes() const override { return 0; }
  std::string stamp() const override { return {}; }
  std::string version() const override { return to_hex(bytes_of(digest_)); }

  std::string shortfall() const override {
    if (window_.is_open()) return {};
    return is_resumed_ ? "reads from its cursor on" : "reads a time window";
  }

  void resume_from(const std::string& position) override {
    const std::optional<Bound> bound = cursor_.bound_from(position);
    if (bound) window_.of_run.push_back(*bound);
    is_resumed_ = bound.has_value();
  }

  std::string position() const override { return position_; }
  std::string shown_position() const override { return TimeCursor::stamp_in(position_); }

  std::optional<OpenTable> open_if_whole_and_postgres() {
    const Connection& connection = snapshot_->connection();
    if (!window_.is_open() || table_.time.has_cursor ||
        !scheme_of(connection.url()).starts_with("postgres"))
      return std::nullopt;
    Database& database = snapshot_->database();
    return OpenTable{connection, database, *plan_};
  }

 private:
  void prepare(Database& database) {
    plan_ = std::make_shared<const ReadPlan>(plan_read(database, table_, window_, use_));
    if (moves_cursor_) position_ = cursor_.position_now(database);
  }

  const TableConnector table_;
  TableUse use_;
  Window window_;
  bool moves_cursor_;  // Not past rows that the run's own range leaves out.
  TimeCursor cursor_;
  std::shared_ptr<Snapshot> snapshot_;

  std::shared_ptr<const ReadPlan> plan_;
  std::string position_;
  std::uint64_t rows_ = 0;
  Digest digest_{};
  bool is_resumed_ = false;
  bool has_started_ = false;
  bool is_finished_ = false;
};

}  // namespace

std::optional<OpenTable> open_whole_postgres_table(Source& source) {
  auto* table = dynamic_cast<TableSource*>(&source);
  return table != nullptr ? table->open_if_whole_and_postgres() : std::nullopt;
}

std::unique_ptr<Block> block_of_rows(std::shared_ptr<const ReadPlan> plan,
                                     std::unique_ptr<Rows> rows) {
  return std::make_unique<TableBlock>(std::move(plan), std::move(rows), 0);
}

std::unique_ptr<Source> Databases::open(const TableConnector& table, const Connection& connection,
                                        TableUse use) {
  std::shared_ptr<Snapshot>& snapshot =
      by_login_[pack(connection.url(), connection.setting("username"))];
  if (!snapshot) snapshot = std::make_shared<Snapshot>(connection);
  return std::make_unique<TableSource>(table, connection, std::move(use), snapshot);
}

}  // namespace reknit::tables
