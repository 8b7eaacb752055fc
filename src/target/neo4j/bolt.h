#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "target/address.h"
#include "target/cypher/statements.h"
#include "target/neo4j/packstream.h"
#include "target/net/socket.h"

namespace reknit::neo4j {

using RecordVisitor = std::function<void(std::vector<Value>&)>;

struct RoutingTable {
  std::vector<Endpoint> writers;
  std::vector<Endpoint> routers;
};

// A Bolt 5 session, logged in. After any throw it is of no more use, and closing it rolls back.
class BoltConnection {
 public:
  BoltConnection(ServerAddress address, Endpoint endpoint);

  RoutingTable route();

  // Runs a statement as a transaction of its own, and fetches its records a few at a time.
  // Returns the summary, a map.
  Value query(const cypher::Statement& statement, const RecordVisitor& visit = {});

  // In a transaction, statements can be sent ahead of their replies.
  void begin();
  void send(const cypher::Statement& statement);
  void receive(const RecordVisitor& visit);
  void commit();

 private:
  int shake_hands();
  void log_in(int minor_version);
  void pack_routing_context(Packer& out) const;
  // Packs a map that names the database and has room for this many more entries.
  void pack_settings(Packer& out, std::size_t more) const;
  void queue_run(const cypher::Statement& statement, bool is_alone, std::int64_t records);
  void queue_pull(std::int64_t records);

  // Starts a message, which end_message() queues and flush() sends.
  Packer begin_message(std::uint8_t tag, std::size_t fields);
  void end_message();
  void flush();

  void read_exactly(std::size_t size, std::string& out);
  Structure read_message();
  // Reads the reply to one message, and returns its summary.
  Value read_reply(const RecordVisitor& visit = {});

  ServerAddress address_;
  Endpoint endpoint_;
  Socket socket_;
  std::string message_;
  std::string output_;
  std::string_view input_;
  bool owes_begin_reply_ = false;
};

// Connects to the server that takes writes. Remembers a cluster's members, so that it outlives
// the one that the address names.
class Router {
 public:
  explicit Router(ServerAddress address) : address_(std::move(address)) {}

  std::unique_ptr<BoltConnection> connect();

 private:
  std::unique_ptr<BoltConnection> connect_through(const Endpoint& router);

  ServerAddress address_;
  std::vector<Endpoint> members_;
};

}  // namespace reknit::neo4j
