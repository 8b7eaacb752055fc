#include "target/falkordb/graph_client.h"

#include <fmt/format.h>

#include <charconv>

#include "core/hash.h"
#include "target/falkordb/dialect.h"
#include "target/falkordb/failure.h"

namespace reknit::falkordb {
namespace {

// In a compact reply, a value is a pair of one of these and its content.
namespace tag {
constexpr std::int64_t null = 1;
constexpr std::int64_t text = 2;
constexpr std::int64_t integer = 3;
constexpr std::int64_t boolean = 4;
constexpr std::int64_t real = 5;
constexpr std::int64_t list = 6;
}  // namespace tag

void untag(Value& value) {
  if (value.items.size() != 2) throw_malformed();
  const std::int64_t type = value.items[0].integer;
  Value content = std::move(value.items[1]);
  switch (type) {
    case tag::null:
    case tag::text:
    case tag::integer:
      break;
    case tag::boolean:
      content = {.kind = ValueKind::boolean, .integer = content.text == "true" ? 1 : 0};
      break;
    case tag::real:
      content.kind = ValueKind::real;
      std::from_chars(content.text.data(), content.text.data() + content.text.size(), content.real);
      content.text.clear();
      break;
    case tag::list:
      for (Value& item : content.items) untag(item);
      break;
    default:
      throw_malformed();
  }
  value = std::move(content);
}

}  // namespace

std::optional<Records> GraphClient::read(const cypher::Statement& statement) {
  send(statement, false);
  Reply reply = receive();
  if (reply.error.starts_with("ERR Invalid graph operation on empty key")) return std::nullopt;
  return records_of(std::move(reply));
}

std::optional<cypher::Record> GraphClient::read_one(const cypher::Statement& statement) {
  auto records = read(statement);
  if (!records) return std::nullopt;
  return only_record(std::move(*records));
}

void GraphClient::send_write(const cypher::Statement& statement) {
  send(statement, true);
}

cypher::Record GraphClient::receive_one() {
  return only_record(records_of(receive()));
}

void GraphClient::close() {
  while (replies_owed_ > 0) receive();
  disconnect();
}

void GraphClient::create_index(std::string_view label, std::string_view property) {
  index_pattern(fmt::format("(n:{})", dialect.quote(label)), property);
}

void GraphClient::create_edge_index(std::string_view relation, std::string_view property) {
  index_pattern(fmt::format("()-[n:{}]-()", dialect.quote(relation)), property);
}

void GraphClient::index_pattern(std::string_view pattern, std::string_view property) {
  send_write({fmt::format("CREATE INDEX FOR {} ON (n.{})", pattern, dialect.quote(property))});
  Reply reply = receive();
  if (!reply.error.ends_with("is already indexed")) records_of(std::move(reply));
}

void GraphClient::remake_indexes(std::string_view label,
                                 const std::vector<std::string>& properties) {
  // All are sent before any reply is read, so that a crash here hardly loses someone else's index.
  for (const std::string_view verb : {"DROP", "CREATE"}) {
    for (const std::string& property : properties) {
      send_write({fmt::format("{} INDEX FOR (n:{}) ON (n.{})", verb, dialect.quote(label),
                              dialect.quote(property))});
    }
  }
  while (replies_owed_ > 0) records_of(receive());
}

void GraphClient::throw_no_records() const {
  throw Error(ErrorKind::target,
              fmt::format("FalkorDB at {} returns no records", address_.printable()),
              "set its RESULTSET_SIZE to anything but 0");
}

void GraphClient::ensure_connected() {
  if (connection_) return;
  connection_.emplace(address_);
  plan_tag_ = " // " + random_id();
  if (address_.password.empty() && address_.user.empty()) return;
  try {
    connection_->send(
        {"AUTH", address_.user.empty() ? "default" : address_.user, address_.password});
    const Reply reply = connection_->receive();
    if (!reply.error.empty()) throw_failure(address_, reply.error);
  } catch (...) {
    disconnect();
    throw;
  }
}

void GraphClient::send(const cypher::Statement& statement, bool writes) {
  ensure_connected();  // The tag comes with the connection.
  // This lifts the module's TIMEOUT, which is meant for people's queries and is often a second.
  send_command(
      {writes ? "GRAPH.QUERY" : "GRAPH.RO_QUERY", address_.database,
       fmt::format("{}{}{}", statement.parameters, statement.text, writes ? plan_tag_ : ""),
       "--compact", "TIMEOUT", "0"});
}

void GraphClient::send_command(const std::vector<std::string_view>& command) {
  ensure_connected();
  try {
    connection_->send(command);
    ++replies_owed_;
  } catch (...) {
    disconnect();
    throw;
  }
}

Reply GraphClient::receive() {
  try {
    Reply reply = connection_->receive();
    --replies_owed_;
    return reply;
  } catch (...) {
    disconnect();
    throw;
  }
}

void GraphClient::disconnect() {
  connection_.reset();
  replies_owed_ = 0;
}

Records GraphClient::records_of(Reply reply) {
  if (!reply.error.empty()) {
    // The server may hang up after an error, and the name may lead elsewhere after a failover.
    close();
    throw_failure(address_, reply.error);
  }
  // A header, the records and statistics; or statistics alone.
  std::vector<Value>& parts = reply.value.items;
  if (parts.size() != 1 && parts.size() != 3) throw_malformed();
  Records records{.bytes = reply.bytes};
  if (parts.size() == 1) return records;
  for (Value& row : parts[1].items) {
    if (row.items.size() != parts[0].items.size()) throw_malformed();
    for (Value& cell : row.items) untag(cell);
    records.rows.push_back(std::move(row.items));
  }
  return records;
}

cypher::Record GraphClient::only_record(Records records) const {
  if (records.rows.empty()) throw_no_records();
  return std::move(records.rows.front());
}

}  // namespace reknit::falkordb
