#include "source/events/postgres/stream.h"

#include <fmt/core.h>
#include <poll.h>

#include <chrono>

#include "core/bytes.h"
#include "source/events/postgres/pgoutput.h"
#include "source/events/postgres/slot.h"

namespace reknit::events::postgres {
namespace {

using namespace std::chrono_literals;

// Often enough for any wal_sender_timeout, also while no more is being read.
constexpr auto between_reports = 200ms;
constexpr auto between_surveys = 2s;
constexpr auto longest_silence = 120s;
// A transaction that is older than this when it is sent has others behind it.
constexpr std::uint64_t most_fresh_ms = 250;

std::vector<Pgoutput::Table> described(tables::Database& database,
                                       const std::vector<WantedTable>& wanted,
                                       const Survey& found) {
  std::vector<Pgoutput::Table> tables;
  for (const FollowedTable& table : found.tables) {
    tables::Sql select(database.dialect());
    select << "SELECT ";
    for (const TableColumn& column : table.columns)
      (select << (&column == table.columns.data() ? "" : ", ")).name(column.name);
    tables.push_back(
        {wanted[table.wanted], table, database.describe((select << " FROM ").table(table.name))});
  }
  return tables;
}

class Stream final : public EventSource {
 public:
  Stream(tables::PostgresLink& link, tables::Database& database, const std::string& slot,
         const std::vector<WantedTable>& wanted, const Survey& found,
         std::function<void(Position&)> watch)
      : link_(link),
        slot_(slot),
        partitions_(listed(found.partitions)),
        watch_(std::move(watch)),
        pgoutput_(described(database, wanted, found)) {}

  void run(Position from, PackSink& sink) override {
    sink_ = &sink;
    pack_.position = std::move(from);
    pack_.position.partitions = partitions_;
    pack_.is_in_order = true;
    start();
    while (!sink.is_closed()) {
      if (read_message()) {
        // An epoch can end only where a pack does, so packs end with transactions if they can.
        const bool has_closed = began_open_ && !pack_.is_open;
        if (has_closed || (pack_.is_full() && (!pack_.is_open || pack_.bytes > 1 << 20)))
          hand_over(false);
        continue;
      }
      if (!pack_.is_open && is_fresh_ && !pack_.events.empty()) hand_over(true);
      if (!wait_for_more()) hand_over(!pack_.is_open && is_fresh_);
    }
  }

  void finish(const Position& durable) override {
    report(durable);
    // The reply shows that the server has taken the report in.
    if (PQputCopyEnd(link_.server(), nullptr) != 1) return;
    const Clock::time_point deadline = Clock::now() + 1s;
    for (pollfd input{.fd = PQsocket(link_.server()), .events = POLLIN}; Clock::now() < deadline;) {
      char* data = nullptr;
      const int size = PQgetCopyData(link_.server(), &data, /*async=*/1);
      PQfreemem(data);
      if (size < 0) return;
      if (size == 0 && poll(&input, 1, 50) > 0 && PQconsumeInput(link_.server()) == 0) return;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  void start() {
    PGconn* server = link_.server();
    end_at_start_ = read_lsn(
        PQgetvalue(link_.expect(PQexec(server, "IDENTIFY_SYSTEM"), PGRES_TUPLES_OK).get(), 0, 2));
    if (end_at_start_ < pack_.position.slot.number) {
      throw Gap(fmt::format("the server's log ends at {}, before the ledger's position {}",
                            shown_lsn(end_at_start_), shown_lsn(pack_.position.slot.number)));
    }
    if (pack_.position.overlap_end == Position::unknown) pack_.position.overlap_end = end_at_start_;
    const std::string start = fmt::format(
        R"(START_REPLICATION SLOT "{0}" LOGICAL {1} (proto_version '1', publication_names '"{0}"'))",
        slot_, shown_lsn(pack_.position.slot.number));
    link_.expect(PQexec(server, start.c_str()), PGRES_COPY_BOTH);
    last_heard_ = last_survey_ = Clock::now();
    report(sink_->durable());
  }

  // False if none has arrived.
  bool read_message() {
    char* data = nullptr;
    const int size = PQgetCopyData(link_.server(), &data, /*async=*/1);
    if (size == 0) return false;
    if (size < 0) {
      const tables::PostgresResult end(PQgetResult(link_.server()), PQclear);
      if (PQresultStatus(end.get()) != PGRES_COMMAND_OK) link_.fail(end.get());
      throw Error(ErrorKind::source, link_.address() + " has ended the stream");
    }
    const std::unique_ptr<char, decltype(&PQfreemem)> owned(data, PQfreemem);
    WireReader in({data, static_cast<std::size_t>(size)});
    const char tag = in.letter();
    const std::uint64_t lsn = in.number(8);
    if (tag == 'w') {
      in.take(8);
      const std::uint64_t sent_ms = milliseconds_of(in.number(8));
      pgoutput_.read(in.rest(), lsn, pack_);
      is_fresh_ = sent_ms < pgoutput_.committed_ms() + most_fresh_ms;
    } else if (tag == 'k' && !pack_.is_open) {
      // All that was committed before there has been sent, so an idle slot can move on.
      is_fresh_ = is_fresh_ || lsn == pack_.position.slot.number || pack_.events.empty();
      pack_.position.slot.number = std::max(pack_.position.slot.number, lsn);
    }
    return true;
  }

  // False if the server has been quiet for a moment.
  bool wait_for_more() {
    keep_alive();
    pollfd input{.fd = PQsocket(link_.server()), .events = POLLIN};
    const bool has_more = poll(&input, 1, 20) > 0;
    if (has_more && PQconsumeInput(link_.server()) == 0) link_.fail(nullptr);
    const Clock::time_point now = Clock::now();
    if (has_more) last_heard_ = now;
    if (now > last_heard_ + longest_silence)
      throw Error(ErrorKind::source, link_.address() + " has stopped answering");
    if (!pack_.is_open && now > last_survey_ + between_surveys) {
      last_survey_ = now;
      watch_(pack_.position);
    }
    if (!has_more) is_fresh_ = true;
    return has_more && now < last_handed_ + between_reports;
  }

  void hand_over(bool is_caught_up) {
    pack_.is_caught_up = is_caught_up && pack_.position.slot.number >= end_at_start_;
    pack_.shown_position = shown_lsn(pack_.position.slot.number);
    began_open_ = pack_.is_open;
    sink_->take(pack_, [&] { keep_alive(); });
    last_handed_ = Clock::now();
    keep_alive();
  }

  void keep_alive() {
    if (Clock::now() > last_report_ + between_reports) report(sink_->durable());
  }

  void report(const Position& durable) {
    last_report_ = Clock::now();
    std::string status = "r";
    for (const std::uint64_t lsn :
         {pack_.position.slot.number, durable.slot.number, durable.slot.number}) {
      put_fixed(status, lsn, 8);
    }
    put_fixed(status, 0, 8);
    status.push_back(1);  // It asks for a reply, which tells how far the server has read its log.
    if (PQputCopyData(link_.server(), status.data(), static_cast<int>(status.size())) != 1 ||
        PQflush(link_.server()) != 0) {
      link_.fail(nullptr);
    }
  }

  tables::PostgresLink& link_;
  const std::string& slot_;
  std::vector<Mark> partitions_;
  std::function<void(Position&)> watch_;
  Pgoutput pgoutput_;
  PackSink* sink_ = nullptr;

  Pack pack_;
  bool began_open_ = false;
  bool is_fresh_ = false;
  std::uint64_t end_at_start_ = 0;
  Clock::time_point last_heard_;
  Clock::time_point last_handed_;
  Clock::time_point last_report_;
  Clock::time_point last_survey_;
};

}  // namespace

std::unique_ptr<EventSource> open_stream(tables::PostgresLink& link, tables::Database& database,
                                         const std::string& slot,
                                         const std::vector<WantedTable>& wanted,
                                         const Survey& found,
                                         std::function<void(Position&)> watch) {
  return std::make_unique<Stream>(link, database, slot, wanted, found, std::move(watch));
}

}  // namespace reknit::events::postgres
