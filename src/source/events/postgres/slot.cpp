#include "source/events/postgres/slot.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <set>
#include <thread>

#include "core/archive.h"
#include "core/hash.h"
#include "source/events/postgres/pgoutput.h"
#include "source/events/postgres/stream.h"
#include "source/table/postgres_link.h"

namespace reknit::events::postgres {
namespace {

enum SlotColumn : std::uint8_t { confirmed_lsn, active_process, wal_status, is_ours };

// The comment on a publication that is ours to drop.
constexpr std::string_view makers_mark = "'made by reknit follow'";

tables::Sql statement() {
  return tables::Sql(tables::SqlDialect::postgres);
}

}  // namespace

std::string shown_lsn(std::uint64_t lsn) {
  return fmt::format("{:X}/{:X}", lsn >> 32, lsn & 0xffffffff);
}

std::uint64_t read_lsn(std::string_view shown) {
  std::uint64_t high = 0;
  std::uint64_t low = 0;
  const char* const end = shown.data() + shown.size();
  const char* slash = std::from_chars(shown.data(), shown.data() + shown.size(), high, 16).ptr;
  if (slash != end) std::from_chars(slash + 1, end, low, 16);
  return high << 32 | low;
}

Slot::Slot(Connection connection, std::string name)
    : connection_(std::move(connection)), name_(std::move(name)) {
  constexpr std::size_t longest_name = 63;
  if (name_.size() > longest_name ||
      name_.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw Error(ErrorKind::manifest, "--slot is no name for a slot",
                "use up to 63 lower-case letters, digits and underscores");
  }
  database_ = tables::open_postgres(connection_);
}

Slot::~Slot() = default;

tables::PostgresLink& Slot::link() {
  if (link_) return *link_;
  link_ = std::make_unique<tables::PostgresLink>(connection_,
                                                 tables::PostgresLink::Purpose::replication);
  // The exported snapshot lasts only while this connection idles in its transaction.
  const std::string settings =
      std::string(tables::pinned_settings) + "SET idle_in_transaction_session_timeout = 0";
  link_->expect(PQexec(link_->server(), settings.c_str()));
  return *link_;
}

// Empty if there is no such slot. The server takes a moment to notice that a reader has gone.
std::vector<std::string> Slot::slot_row() {
  constexpr int attempts = 100;
  tables::Sql sql = statement();
  sql << "SELECT confirmed_flush_lsn, active_pid, to_jsonb(s) ->> 'wal_status', (plugin = "
         "'pgoutput' AND database = current_database())::int "
         "FROM pg_catalog.pg_replication_slots s WHERE slot_name = ";
  sql.text_value(name_);
  for (int attempt = 0;; ++attempt) {
    const auto rows = database_->ask(sql);
    if (rows.empty()) return {};
    const std::vector<std::string>& row = rows.front();
    if (row.at(is_ours) != "1") {
      throw Error(ErrorKind::guard,
                  fmt::format("the slot {} is for another database or another plugin", name_),
                  "check the URL, or choose another name with --slot");
    }
    if (row.at(active_process).empty()) return row;
    if (attempt == attempts) {
      throw Error(ErrorKind::transient,
                  fmt::format("the server's process {} is still reading the slot {}",
                              row.at(active_process), name_),
                  "stop whatever follows it");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

bool Slot::exists() {
  return !slot_row().empty();
}

void Slot::drop_slot() {
  database_->ask((statement() << "SELECT pg_drop_replication_slot(").text_value(name_) << ")");
}

bool Slot::drop() {
  const bool existed = exists();
  if (existed) drop_slot();
  if (maker_of_publication() == Maker::reknit) {
    link().expect(
        PQexec(link().server(), (statement() << "DROP PUBLICATION ").name(name_).text().c_str()));
  }
  return existed;
}

Slot::Maker Slot::maker_of_publication() {
  tables::Sql sql = statement();
  sql << "SELECT (pg_has_role(pubowner, 'USAGE') AND obj_description(oid, 'pg_publication') = "
      << makers_mark << ")::int FROM pg_catalog.pg_publication WHERE pubname = ";
  const auto rows = database_->ask(sql.text_value(name_));
  return rows.empty() ? Maker::nobody : rows.front().at(0) == "1" ? Maker::reknit : Maker::another;
}

// A table that is taken out and put back gets another row, so even that shows.
std::uint64_t Slot::hash_of_publication() {
  tables::Sql sql = statement();
  sql << "SELECT p.oid, pubinsert, pubupdate, pubdelete, pubtruncate, pubviaroot, r.oid "
         "FROM pg_catalog.pg_publication p LEFT JOIN pg_catalog.pg_publication_rel r "
         "ON prpubid = p.oid AND prrelid IN (0";
  for (const FollowedTable& table : survey_.tables) sql << ", " << std::to_string(table.id);
  (sql << ") WHERE pubname = ").text_value(name_) << " ORDER BY r.oid";
  return hash_of(pack(database_->ask(sql)));
}

bool Slot::is_published() {
  tables::Sql sql = statement();
  // Before PostgreSQL 15, a publication has no list of columns.
  sql << "SELECT schemaname, tablename, attname FROM pg_catalog.pg_publication_tables t "
         "JOIN pg_catalog.pg_publication USING (pubname) LEFT JOIN jsonb_array_elements_text("
         "nullif(to_jsonb(t) -> 'attnames', 'null')) a (attname) ON true "
         "WHERE pubinsert AND pubupdate AND "
         "pubdelete AND pubtruncate AND to_jsonb(t) ->> 'rowfilter' IS NULL AND pubname = ";
  std::set<std::vector<std::string>> published;
  for (auto& row : database_->ask(sql.text_value(name_))) published.insert(std::move(row));
  return std::all_of(survey_.tables.begin(), survey_.tables.end(), [&](const auto& table) {
    const auto has = [&](const TableColumn& column) {
      return published.contains({table.name.schema, table.name.name, column.name});
    };
    return has({}) ||
           (!table.columns.empty() && std::all_of(table.columns.begin(), table.columns.end(), has));
  });
}

const Survey& Slot::check(std::vector<WantedTable> wanted) {
  wanted_ = std::move(wanted);
  survey_ = survey(*database_, wanted_);
  std::vector<std::string> problems = survey_.problems;
  const bool may_publish =
      !database_
           ->ask(statement() << "SELECT 1 WHERE has_database_privilege(current_database(), "
                                "'CREATE')")
           .empty() &&
      std::all_of(survey_.tables.begin(), survey_.tables.end(),
                  [](const FollowedTable& table) { return table.is_owned; });
  const bool is_ready = is_published();
  if (!is_ready && maker_of_publication() == Maker::another) {
    problems.push_back(fmt::format(
        "the publication {} is someone else's, and lacks changes or columns of the tables: choose "
        "another name with --slot, or have its owner drop it and run {}",
        name_, publishing_statement(name_, survey_)));
  } else if (!is_ready && !may_publish) {
    problems.push_back(
        "to publish the tables, the user must own them and have CREATE on the database: grant "
        "that, or have their owner run " +
        publishing_statement(name_, survey_));
  }
  if (problems.empty()) return survey_;
  std::string message = fmt::format("cannot follow {}:", split_url(connection_).printable());
  for (const std::string& problem : problems) message += "\n  - " + problem;
  throw Error(ErrorKind::source, message);
}

Slot::Snapshot Slot::renew(const std::function<void()>& meanwhile) {
  if (exists()) drop_slot();
  PGconn* server = link().server();
  // A change that is logged before its publication exists would break the stream.
  if (!is_published() && maker_of_publication() != Maker::another) {
    const std::string publish = fmt::format(
        "DROP PUBLICATION IF EXISTS {0}; {1}; COMMENT ON PUBLICATION {0} IS {2}",
        statement().name(name_).text(), publishing_statement(name_, survey_), makers_mark);
    link().expect(PQexec(server, publish.c_str()));
  }
  Position position{.shapes = survey_.shapes(),
                    .publication = hash_of_publication(),
                    .partitions = listed(survey_.partitions)};
  const std::string create =
      fmt::format("CREATE_REPLICATION_SLOT \"{}\" LOGICAL pgoutput EXPORT_SNAPSHOT", name_);
  if (PQsendQuery(server, create.c_str()) == 0) link().fail(nullptr);
  for (pollfd reply{.fd = PQsocket(server), .events = POLLIN}; PQisBusy(server) != 0;) {
    if (poll(&reply, 1, 100) > 0 && PQconsumeInput(server) == 0) link().fail(nullptr);
    try {
      meanwhile();
    } catch (...) {
      // The server would go on waiting, and hold the slot.
      const std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> cancel(PQgetCancel(server),
                                                                      PQfreeCancel);
      std::array<char, 256> ignored{};
      PQcancel(cancel.get(), ignored.data(), ignored.size());
      throw;
    }
  }
  const tables::PostgresResult made(PQgetResult(server), PQclear);
  if (PQresultStatus(made.get()) != PGRES_TUPLES_OK)
    link().fail(made.get(), "the server needs room in max_replication_slots");
  while (PGresult* more = PQgetResult(server)) PQclear(more);
  position.slot = {name_, read_lsn(PQgetvalue(made.get(), 0, 1))};
  return {PQgetvalue(made.get(), 0, 2), std::move(position)};
}

std::string_view Slot::unlogged_change(const Position& since, const Survey& now) {
  if (now.shapes() != since.shapes) return shape_changed;
  if (!now.has_same_partitions(since.partitions)) return "a table's partitions have changed";
  return hash_of_publication() != since.publication ? "the publication has changed" : "";
}

void Slot::check_reaches(std::uint64_t lsn) {
  const std::vector<std::string> row = slot_row();
  if (row.empty()) throw Gap(fmt::format("the slot {} is gone, with its changes", name_));
  if (row.at(wal_status) == "lost")
    throw Gap(fmt::format("the server has dropped the log that the slot {} needs", name_));
  if (read_lsn(row.at(confirmed_lsn)) > lsn) {
    throw Gap(fmt::format("the slot {} is at {}, past the ledger's position {}", name_,
                          row.at(confirmed_lsn), shown_lsn(lsn)));
  }
  if (!is_published())
    throw Gap(fmt::format("the publication {} no longer has all changes of the tables", name_));
}

std::unique_ptr<EventSource> Slot::stream() {
  return open_stream(link(), *database_, name_, wanted_, survey_, [this](Position& position) {
    const Survey now = survey(*database_, wanted_);
    if (const std::string_view change = unlogged_change(position, now); !change.empty())
      throw NeedsSnapshot{change};
    position.partitions = listed(now.partitions);
  });
}

}  // namespace reknit::events::postgres
