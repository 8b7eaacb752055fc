#pragma once

#include <optional>
#include <vector>

#include "target/address.h"
#include "target/cypher/cypher_target.h"
#include "target/falkordb/redis.h"

namespace reknit::falkordb {

// What RESULTSET_SIZE has left of a query's records. The server gives no sign of a cut.
struct Records {
  std::vector<cypher::Record> rows;
  std::size_t bytes = 0;
};

// Runs queries on one graph. It connects and logs in when first needed, and again after the
// connection fails.
class GraphClient {
 public:
  explicit GraphClient(ServerAddress address) : address_(std::move(address)) {}

  // Nothing if the graph does not exist.
  std::optional<Records> read(const cypher::Statement& statement);
  // For a statement that always has one record.
  std::optional<cypher::Record> read_one(const cypher::Statement& statement);

  // Statements that write can be sent ahead of their replies.
  void send_write(const cypher::Statement& statement);
  cypher::Record receive_one();
  // Waits for the replies that are still owed, ignores them, and hangs up.
  void close();

  // Any Redis command. An error in its reply is the caller's to judge.
  void send_command(const std::vector<std::string_view>& command);
  Reply receive();
  bool is_owed_a_reply() const { return replies_owed_ > 0; }

  // Does nothing if there is one.
  void create_index(std::string_view label, std::string_view property);
  void create_edge_index(std::string_view relation, std::string_view property);

  // Drops the indexes on these properties and creates them again.
  void remake_indexes(std::string_view label, const std::vector<std::string>& properties);

  [[noreturn]] void throw_no_records() const;

 private:
  void index_pattern(std::string_view pattern, std::string_view property);
  void ensure_connected();
  void send(const cypher::Statement& statement, bool writes);
  void disconnect();
  Records records_of(Reply reply);
  cypher::Record only_record(Records records) const;

  ServerAddress address_;
  std::optional<RedisConnection> connection_;
  std::size_t replies_owed_ = 0;
  // A query that fails takes back the numbers that it gave to new property names, but its plan
  // stays cached with them, and would write to other properties. Plans are cached by text, so
  // writes end in this comment, which is new for each connection, and a failure ends a connection.
  std::string plan_tag_;
};

}  // namespace reknit::falkordb
