#include <algorithm>
#include <map>

#include "source/table/database.h"
#include "source/table/postgres_link.h"
#include "source/table/postgres_types.h"

namespace reknit::tables {
namespace {

using Result = PostgresResult;

// A statement's values, as libpq takes them. Text has no type, just as a quoted constant has none.
struct Parameters {
  explicit Parameters(const Sql& sql) : count(static_cast<int>(sql.parameters().size())) {
    for (const Value& value : sql.parameters()) {
      texts.push_back(spell(value));
      types.push_back(value.kind == ValueKind::boolean   ? postgres_oid::boolean
                      : value.kind == ValueKind::integer ? postgres_oid::int8
                      : value.kind == ValueKind::real    ? postgres_oid::numeric
                                                         : 0);
    }
    for (const std::string& text : texts) pointers.push_back(text.c_str());
  }

  int count;
  std::vector<std::string> texts;
  std::vector<const char*> pointers;
  std::vector<Oid> types;
};

class Postgres final : public Database, private PostgresLink {
 public:
  explicit Postgres(const Connection& connection)
      : PostgresLink(connection, Purpose::queries), snapshot_(connection.setting("snapshot")) {}

  SqlDialect dialect() const override { return SqlDialect::postgres; }

  // A table that is truncated and refilled after the snapshot looks empty from within it. These
  // locks, which block no writer of rows, come before the first query and so before the snapshot.
  void take_snapshot(const std::vector<TableName>& tables) override {
    Sql begin(dialect());
    begin << "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;";
    if (!snapshot_.empty()) begin << "SET TRANSACTION SNAPSHOT " << literal(snapshot_) << ";";
    // The transaction is never committed, so these end with it.
    begin << pinned_settings
          << "SET synchronize_seqscans = off; SET idle_in_transaction_session_timeout = 0";
    expect(PQexec(server(), begin.text().c_str()));
    for (const TableName& table : tables) {
      Sql lock(dialect());
      (lock << "SAVEPOINT s; LOCK ").table(table) << " IN ACCESS SHARE MODE; RELEASE s";
      const Result result(PQexec(server(), lock.text().c_str()), PQclear);
      if (PQresultStatus(result.get()) == PGRES_COMMAND_OK) continue;
      // A materialised view takes no lock, and what is missing or forbidden is reported when read.
      if (!sql_state_of(result.get()).starts_with("42") && sql_state_of(result.get()) != "3F000") {
        fail(result.get());
      }
      expect(PQexec(server(), "ROLLBACK TO s; RELEASE s"));
    }
    expect(PQexec(server(), "SELECT"), PGRES_TUPLES_OK);
  }

  std::vector<Column> describe(const Sql& select) override {
    const Parameters given(select);
    expect(PQprepare(server(), "", select.text().c_str(), given.count, given.types.data()));
    const Result shape = expect(PQdescribePrepared(server(), ""));
    std::vector<Column> columns;
    for (int at = 0; at < PQnfields(shape.get()); ++at) {
      columns.push_back(column_of(PQftype(shape.get(), at)));
      columns.back().name = PQfname(shape.get(), at);
      columns.back().keeps_spelling = true;
    }
    return columns;
  }

  // COPY is much the cheaper for both ends, but it takes no parameters.
  void start(const Sql& select) override {
    const Parameters given(select);
    is_copying_ = given.count == 0;
    const std::string text = is_copying_ ? "COPY (" + select.text() + ") TO STDOUT" : select.text();
    if (PQsendQueryParams(server(), text.c_str(), given.count, given.types.data(),
                          given.pointers.data(), nullptr, nullptr, 0) == 0 ||
        (!is_copying_ && PQsetSingleRowMode(server()) == 0)) {
      fail(nullptr);
    }
    if (is_copying_) expect(PQgetResult(server()), PGRES_COPY_OUT);
    is_running_ = true;
  }

  std::unique_ptr<Rows> fetch() override {
    std::unique_ptr<Rows> rows = !is_running_ ? nullptr : is_copying_ ? copy() : gather();
    if (!rows || rows->count == 0) return nullptr;
    rows->is_known_utf8 = true;  // The server checks what it sends against the client's encoding.
    return rows;
  }

  Sql question(CatalogQuestion question, const TableName& about) const override {
    return postgres_question(question, about);
  }

 private:
  std::unique_ptr<Rows> copy() {
    auto rows = std::make_unique<CopyRows>();
    while (!rows->is_full()) {
      char* line = nullptr;
      const int size = PQgetCopyData(server(), &line, /*async=*/0);
      if (size == -2) fail(nullptr);
      if (size == -1) {
        finish(expect(PQgetResult(server())));
        break;
      }
      const std::unique_ptr<char, decltype(&PQfreemem)> owned(line, PQfreemem);
      rows->bytes.append(line, static_cast<std::size_t>(size));
      ++rows->count;
    }
    return rows;
  }

  std::unique_ptr<Rows> gather() {
    std::unique_ptr<PackedRows> rows;
    while (!rows || !rows->is_full()) {
      Result row(PQgetResult(server()), PQclear);
      if (PQresultStatus(row.get()) != PGRES_SINGLE_TUPLE) {
        finish(expect(row.release(), PGRES_TUPLES_OK));
        break;
      }
      const int columns = PQnfields(row.get());
      if (!rows) rows = std::make_unique<PackedRows>(columns);
      for (int at = 0; at < columns; ++at) {
        const auto size = static_cast<std::size_t>(PQgetlength(row.get(), 0, at));
        rows->add({PQgetisnull(row.get(), 0, at) != 0 ? Cell::Kind::null : Cell::Kind::text,
                   {PQgetvalue(row.get(), 0, at), size}});
      }
    }
    return rows;
  }

  // Takes a statement's last result, and makes the connection ready for another.
  void finish(const Result& /*last*/) {
    is_running_ = false;
    if (const Result more{PQgetResult(server()), PQclear}) fail(more.get());
  }

  Column column_of(Oid type) {
    if (const std::optional<ColumnType> known = postgres_column_type(type)) return {.type = *known};
    if (const auto found = other_types_.find(type); found != other_types_.end()) {
      return found->second;
    }
    Sql sql(dialect());
    sql << "SELECT typbasetype, CASE WHEN typinput = 'array_in'::regproc AND typdelim = ',' "
           "THEN typelem ELSE 0 END FROM pg_catalog.pg_type WHERE oid = ";
    Column column;
    for (const auto& row : ask(sql.text_value(std::to_string(type)))) {
      const auto base = static_cast<Oid>(std::stoul(row.at(0)));
      const auto item = static_cast<Oid>(std::stoul(row.at(1)));
      if (base != 0) column = column_of(base);
      if (item != 0) {
        const Column inner = column_of(item);
        column = {.type = inner.is_array ? ColumnType::text : inner.type, .is_array = true};
      }
    }
    return other_types_[type] = column;
  }

  std::string snapshot_;  // One that another connection has exported, if it is to be shared.
  std::map<Oid, Column> other_types_;
  bool is_copying_ = false;
  bool is_running_ = false;
};

}  // namespace

std::unique_ptr<Database> open_postgres(const Connection& connection) {
  return std::make_unique<Postgres>(connection);
}

}  // namespace reknit::tables
