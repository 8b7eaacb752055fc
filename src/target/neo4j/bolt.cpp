#include "target/neo4j/bolt.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "target/neo4j/failure.h"

namespace reknit::neo4j {
namespace {

using namespace std::string_view_literals;

namespace tag {
constexpr std::uint8_t hello = 0x01;
constexpr std::uint8_t run = 0x10;
constexpr std::uint8_t begin = 0x11;
constexpr std::uint8_t commit = 0x12;
constexpr std::uint8_t pull = 0x3F;
constexpr std::uint8_t route = 0x66;
constexpr std::uint8_t logon = 0x6A;
constexpr std::uint8_t success = 0x70;
constexpr std::uint8_t record = 0x71;
constexpr std::uint8_t failure = 0x7F;
}  // namespace tag

// Bolt's mark and four offers, of which we use one: 5.4 and the four versions before it. Later
// ones add nothing that a loader needs.
constexpr std::string_view greeting = "\x60\x60\xB0\x17\0\4\4\5\0\0\0\0\0\0\0\0\0\0\0\0"sv;
constexpr std::string_view agent = "reknit/1";

constexpr std::size_t largest_piece = 0xFFFF;
constexpr std::size_t largest_message = std::size_t{256} << 20;
constexpr std::int64_t all_records = -1;
constexpr std::int64_t records_per_pull = 5'000;

}  // namespace

BoltConnection::BoltConnection(ServerAddress address, Endpoint endpoint)
    : address_(std::move(address)),
      endpoint_(std::move(endpoint)),
      socket_(endpoint_, address_.tls, address_.timeout) {
  log_in(shake_hands());
}

int BoltConnection::shake_hands() {
  socket_.write(greeting);
  std::string version;
  read_exactly(4, version);
  if (!version.starts_with("\0\0"sv) || version[3] != 5) {
    throw Error(ErrorKind::target,
                fmt::format("the server at {} does not speak Bolt 5", address_.printable()),
                "use Neo4j 5 or later and its Bolt port, which is usually 7687");
  }
  return version[2];
}

void BoltConnection::log_in(int minor_version) {
  const bool has_logon = minor_version >= 1;
  const bool has_notification_filter = minor_version >= 2;
  const bool has_bolt_agent = minor_version >= 3;
  const bool is_routed = address_.scheme == ServerScheme::neo4j;
  const std::size_t credential_entries = address_.password.empty() ? 1 : 3;
  const auto pack_credentials = [&](Packer& out) {
    out.text("scheme").text(address_.password.empty() ? "none" : "basic");
    if (address_.password.empty()) return;
    out.text("principal").text(address_.user.empty() ? "neo4j" : address_.user);
    out.text("credentials").text(address_.password);
  };

  Packer out = begin_message(tag::hello, 1);
  out.map(1 + (has_logon ? 0 : credential_entries) + has_notification_filter + has_bolt_agent +
          is_routed);
  out.text("user_agent").text(agent);
  if (!has_logon) pack_credentials(out);
  if (has_notification_filter) out.text("notifications_minimum_severity").text("OFF");
  if (has_bolt_agent) out.text("bolt_agent").map(1).text("product").text(agent);
  if (is_routed) pack_routing_context(out.text("routing"));
  end_message();
  if (has_logon) {
    pack_credentials(begin_message(tag::logon, 1).map(credential_entries));
    end_message();
  }
  flush();
  read_reply();
  if (has_logon) read_reply();
}

// A server that routes by itself gives this address back as the writer's, so it must be alive.
void BoltConnection::pack_routing_context(Packer& out) const {
  out.map(1).text("address").text(endpoint_.text());
}

void BoltConnection::pack_settings(Packer& out, std::size_t more) const {
  out.map(more + (address_.database.empty() ? 0 : 1));
  if (!address_.database.empty()) out.text("db").text(address_.database);
}

RoutingTable BoltConnection::route() {
  Packer out = begin_message(tag::route, 3);
  pack_routing_context(out);
  pack_settings(out.list(0), 0);
  end_message();
  flush();
  const Value summary = read_reply();

  RoutingTable table;
  for (const Value& group : entry_of(entry_of(summary, "rt"), "servers").items) {
    const std::string& role = entry_of(group, "role").text;
    for (const Value& address : entry_of(group, "addresses").items) {
      const auto endpoint = parse_endpoint(address.text, address_.endpoint.port);
      if (!endpoint) throw_malformed();
      if (role == "WRITE") table.writers.push_back(*endpoint);
      if (role == "ROUTE") table.routers.push_back(*endpoint);
    }
  }
  return table;
}

Value BoltConnection::query(const cypher::Statement& statement, const RecordVisitor& visit) {
  queue_run(statement, true, records_per_pull);
  flush();
  read_reply();
  for (;;) {
    Value summary = read_reply(visit);
    if (entry_of(summary, "has_more").integer == 0) return summary;
    queue_pull(records_per_pull);
    flush();
  }
}

void BoltConnection::begin() {
  Packer out = begin_message(tag::begin, 1);
  pack_settings(out, 1);
  // If we vanish and the server does not notice, this is what frees the checkpoint's lock.
  out.text("tx_timeout").integer(address_.timeout.count());
  end_message();
  owes_begin_reply_ = true;
}

void BoltConnection::send(const cypher::Statement& statement) {
  queue_run(statement, false, all_records);
  flush();
}

void BoltConnection::receive(const RecordVisitor& visit) {
  if (std::exchange(owes_begin_reply_, false)) read_reply();
  read_reply();
  read_reply(visit);
}

void BoltConnection::commit() {
  begin_message(tag::commit, 0);
  end_message();
  flush();
  read_reply();
}

void BoltConnection::queue_run(const cypher::Statement& statement, bool is_alone,
                               std::int64_t records) {
  Packer out = begin_message(tag::run, 3);
  out.text(statement.text);
  if (statement.parameters.empty()) out.map(0);
  message_ += statement.parameters;
  if (is_alone) {
    // A scan or a new index takes as long as the graph is large, so it has no time limit.
    pack_settings(out, 1);
    out.text("tx_timeout").integer(0);
  } else {
    out.map(0);
  }
  end_message();
  queue_pull(records);
}

void BoltConnection::queue_pull(std::int64_t records) {
  begin_message(tag::pull, 1).map(1).text("n").integer(records);
  end_message();
}

Packer BoltConnection::begin_message(std::uint8_t tag, std::size_t fields) {
  message_.clear();
  return Packer(message_).structure(tag, fields);
}

void BoltConnection::end_message() {
  for (std::size_t at = 0; at < message_.size(); at += largest_piece) {
    const std::string_view piece = std::string_view(message_).substr(at, largest_piece);
    put_fixed(output_, piece.size(), 2);
    output_ += piece;
  }
  put_fixed(output_, 0, 2);
}

void BoltConnection::flush() {
  socket_.write(output_);
  output_.clear();
}

void BoltConnection::read_exactly(std::size_t size, std::string& out) {
  while (size > 0) {
    if (input_.empty()) input_ = socket_.read_some();
    const std::string_view part = input_.substr(0, size);
    out += part;
    input_.remove_prefix(part.size());
    size -= part.size();
  }
}

Structure BoltConnection::read_message() {
  message_.clear();
  for (;;) {
    std::string header;
    read_exactly(2, header);
    const std::size_t size = ByteReader(header).fixed(2);
    // Between messages, an empty piece only keeps the connection alive.
    if (size == 0 && !message_.empty()) return unpack_message(message_);
    if (message_.size() + size > largest_message) {
      throw Error(ErrorKind::target,
                  fmt::format("Neo4j at {} sent an element of more than {} MiB",
                              address_.printable(), largest_message >> 20),
                  "remove its largest properties");
    }
    read_exactly(size, message_);
  }
}

Value BoltConnection::read_reply(const RecordVisitor& visit) {
  for (;;) {
    Structure message = read_message();
    if (message.fields.size() != 1) throw_malformed();
    Value& body = message.fields[0];
    if (message.tag == tag::success) return std::move(body);
    if (message.tag == tag::failure) {
      throw_failure(address_, entry_of(body, "code").text, entry_of(body, "message").text);
    }
    if (message.tag != tag::record) throw_malformed();
    if (visit) visit(body.items);
  }
}

std::unique_ptr<BoltConnection> Router::connect() {
  if (address_.scheme == ServerScheme::bolt) {
    return std::make_unique<BoltConnection>(address_, address_.endpoint);
  }
  std::vector<Endpoint> routers = members_;
  std::erase(routers, address_.endpoint);
  routers.push_back(address_.endpoint);
  for (std::size_t index = 0;; ++index) {
    try {
      return connect_through(routers[index]);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient || index + 1 == routers.size()) throw;
    }
  }
}

std::unique_ptr<BoltConnection> Router::connect_through(const Endpoint& router) {
  auto connection = std::make_unique<BoltConnection>(address_, router);
  RoutingTable table = connection->route();
  members_ = std::move(table.routers);
  if (table.writers.empty()) {
    throw Error(ErrorKind::transient,
                fmt::format("the Neo4j cluster at {} has no leader", address_.printable()),
                "check that most of its servers are running");
  }
  if (table.writers.front() == router) return connection;
  return std::make_unique<BoltConnection>(address_, table.writers.front());
}

}  // namespace reknit::neo4j
