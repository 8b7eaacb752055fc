#include "target/sqlite/sqlite_target.h"

#include <fmt/core.h>

#include <filesystem>

#include "target/sqlite/reader.h"
#include "target/sqlite/writer.h"

namespace reknit {
namespace sqlite {
namespace {

Checkpoint read_checkpoint(Database& database) {
  if (!database.has_table("_reknit_checkpoint")) return {};
  Statement query(database, "SELECT ledger, epoch, rows FROM _reknit_checkpoint");
  return query.step() ? Checkpoint{query.text(0), query.number(1), query.number(2)} : Checkpoint();
}

class SqliteTarget final : public Target {
 public:
  SqliteTarget(std::string path, std::size_t cache_bytes)
      : path_(std::move(path)), cache_bytes_(cache_bytes) {}

  TargetLimits limits() const override {
    // An epoch writes each page that it touches twice, so large ones cost less for each row.
    return {.chunk_rows = 100'000, .chunk_bytes = 16 << 20, .epoch_chunks = 10};
  }
  void check_names(const Schema& schema) const override { sqlite::check_names(schema); }

  Checkpoint checkpoint() override {
    end_reading();
    Database* database = for_reading();
    return database != nullptr ? read_checkpoint(*database) : Checkpoint();
  }

  void prepare(const Schema& schema) override {
    change_tables(schema, [](Layout& layout, const Table& table) {
      if (table.type.status == TypeStatus::current) layout.create(table, false);
    });
    will_finish_ = true;
  }

  void apply(const Schema& schema, const Chunk& chunk, const Checkpoint& from,
             const Checkpoint& to) override {
    Database& database = for_writing();
    Transaction transaction(database);
    if (read_checkpoint(database) != from) {
      throw Error(ErrorKind::guard,
                  fmt::format("another writer moved the checkpoint of {}", path_));
    }
    Layout layout(database, schema);
    layout.create_bookkeeping();
    for (const Batch& batch : chunk) {
      if (will_finish_ && batch.operation == Operation::create_edges)
        layout.make_way_for(layout.table(batch.edge_type()), batch.rows.size());
      if (will_finish_ && batch.operation == Operation::create_vertices)
        layout.make_way_for(layout.table(batch.vertex_type()), batch.rows.size());
      BatchWriter(database, schema, batch).write();
    }
    database.execute("DELETE FROM _reknit_checkpoint");
    Statement(database, "INSERT INTO _reknit_checkpoint VALUES (?, ?, ?)")
        .bind(1, to.ledger)
        .bind(2, to.epoch)
        .bind(3, to.rows)
        .run();
    transaction.commit();
  }

  void as_one(const std::function<void()>& writes) override {
    Transaction transaction(for_writing());
    is_held_open_ = true;
    try {
      writes();
    } catch (...) {
      is_held_open_ = false;
      throw;
    }
    is_held_open_ = false;
    transaction.commit();
  }

  // An index is built several times faster from a full table than row by row.
  void finish(const Schema& schema) override {
    // SQLite sorts a cache's worth at a time, and fastest if that fits in the processor's own.
    constexpr std::size_t sorting_cache_bytes = 2 << 20;
    for_writing();
    set_cache(sorting_cache_bytes);
    change_tables(schema, [](Layout& layout, const Table& table) {
      if (!layout.exists(table)) return;
      layout.create_indexes(table);
      layout.tidy(table);
    });
    set_cache(cache_bytes_);
    will_finish_ = false;
  }

  bool has_vertices(const Schema& schema, VertexTypeId type) override {
    const auto table = existing_table(schema, type);
    return table && Statement(*database_, "SELECT 1 FROM " + sql_name(table->name)).run();
  }

  std::vector<std::optional<std::string>> find(const Schema& schema, VertexTypeId type,
                                               const std::vector<std::string>& keys) override {
    std::vector<std::optional<std::string>> hashes(keys.size());
    const auto table = existing_table(schema, type);
    if (!table) return hashes;
    const bool has_hash = Statement(*database_, "SELECT 1 FROM pragma_table_info(?) WHERE name = ?")
                              .bind(1, table->name)
                              .bind(2, sync_hash_name)
                              .run();
    Statement query(*database_,
                    fmt::format("SELECT {} FROM {} WHERE {}", has_hash ? sync_hash_name : "NULL",
                                sql_name(table->name), table->key_condition()));
    std::vector<Value> key(table->key.size());
    for (std::size_t index = 0; index < keys.size(); ++index) {
      ByteReader in(keys[index]);
      for (std::size_t part = 0; part < key.size(); ++part) {
        read_value(in, key[part]);
        query.bind(static_cast<int>(part + 1), key[part]);
      }
      while (query.step()) hashes[index] = query.text(0);
    }
    return hashes;
  }

  void scan(const Schema& schema, VertexTypeId type, const ElementVisitor& visit) override {
    scan_type(schema, type, visit);
  }

  void scan(const Schema& schema, EdgeTypeId type, const ElementVisitor& visit) override {
    scan_type(schema, type, visit);
  }

 private:
  // Reads share one transaction, so that a dump beside a writer shows one moment.
  Database* for_reading() {
    std::error_code ignored;
    if (!database_ && !std::filesystem::exists(path_, ignored)) return nullptr;
    if (!database_) database_.emplace(path_);
    if (!database_->is_in_transaction()) database_->execute("BEGIN");
    return &*database_;
  }

  void end_reading() {
    if (database_ && database_->is_in_transaction() && !is_held_open_)
      database_->execute("ROLLBACK");
  }

  Database& for_writing() {
    end_reading();
    if (!database_) database_.emplace(path_);
    if (!is_set_for_writing_) {
      database_->execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
      set_cache(cache_bytes_);
      is_set_for_writing_ = true;
    }
    return *database_;
  }

  void set_cache(std::size_t bytes) {
    database_->execute(fmt::format("PRAGMA cache_size = -{}", bytes >> 10));
  }

  template <typename Change>
  void change_tables(const Schema& schema, const Change& change) {
    Transaction transaction(for_writing());
    Layout layout(*database_, schema);
    layout.create_bookkeeping();
    for_each_type(schema, [&](auto id) { change(layout, layout.table(id)); });
    transaction.commit();
  }

  template <typename TypeId>
  std::optional<Table> existing_table(const Schema& schema, TypeId type) {
    if (for_reading() == nullptr) return std::nullopt;
    Layout layout(*database_, schema);
    Table table = layout.table(type);
    return layout.exists(table) ? std::optional(std::move(table)) : std::nullopt;
  }

  template <typename TypeId>
  void scan_type(const Schema& schema, TypeId type, const ElementVisitor& visit) {
    const auto table = existing_table(schema, type);
    if (!table) return;
    Layout layout(*database_, schema);
    scan_table(*database_, layout, *table, visit);
  }

  std::string path_;
  std::size_t cache_bytes_;
  std::optional<Database> database_;
  bool is_set_for_writing_ = false;
  bool is_held_open_ = false;
  bool will_finish_ = false;  // Until then, indexes may be missing.
};

}  // namespace
}  // namespace sqlite

std::unique_ptr<Target> open_sqlite(std::string path, std::size_t cache_bytes) {
  return std::make_unique<sqlite::SqliteTarget>(std::move(path), cache_bytes);
}

}  // namespace reknit
