#include <poll.h>

#include <asio/ip/tcp.hpp>
#include <asio/write.hpp>
#include <atomic>
#include <cstdlib>
#include <future>
#include <thread>

#include "server_fixture.h"
#include "target/neo4j/packstream.h"

namespace reknit::test {
namespace {

using enum Operation;
using namespace std::chrono_literals;
using Tcp = asio::ip::tcp;

// A loopback port that takes connections and says nothing.
struct Listener {
  asio::io_context context;
  Tcp::acceptor acceptor{context, {asio::ip::address_v4::loopback(), 0}};

  ServerAddress in_place_of(ServerAddress server) const {
    server.endpoint.port = acceptor.local_endpoint().port();
    return server;
  }
};

// A proxy that cuts off its first client at the request that holds a marker, and keeps that
// request back until release(). Later clients pass through.
class HoldingProxy : public Listener {
 public:
  HoldingProxy(const Endpoint& server, std::string marker)
      : server_(asio::ip::make_address(server.host), server.port),
        marker_(std::move(marker)),
        thread_([this](const std::stop_token& stop) { serve(stop); }) {}

  // Returns when the server has answered.
  void release() {
    asio::write(held_socket_, asio::buffer(held_.get_future().get()));
    std::array<char, 1> reply{};
    held_socket_.read_some(asio::buffer(reply));
  }

 private:
  void serve(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      pollfd waiting{acceptor.native_handle(), POLLIN};
      if (poll(&waiting, 1, 10) <= 0) continue;
      Tcp::socket client = acceptor.accept();
      Tcp::socket server(context);
      server.connect(server_);
      while (!stop.stop_requested() && relay(client, server)) {
      }
    }
  }

  bool relay(Tcp::socket& client, Tcp::socket& server) {
    std::array<pollfd, 2> ends = {
        {{client.native_handle(), POLLIN}, {server.native_handle(), POLLIN}}};
    if (poll(ends.data(), ends.size(), 10) <= 0) return true;
    const bool is_request = ends[0].revents != 0;
    std::string bytes(1 << 16, '\0');
    asio::error_code error;
    bytes.resize((is_request ? client : server).read_some(asio::buffer(bytes), error));
    if (is_request && !marker_.empty() && holds(bytes, marker_)) {
      marker_.clear();
      held_socket_ = std::move(server);
      held_.set_value(bytes);
      return false;
    }
    if (!error) asio::write(is_request ? server : client, asio::buffer(bytes), error);
    return !error;
  }

  Tcp::endpoint server_;
  std::string marker_;
  Tcp::socket held_socket_{context};
  std::promise<std::string> held_;
  std::jthread thread_;
};

// Plays a Bolt 5.0 cluster member that only gives out a routing table.
Tcp::socket answer_as_router(Listener& listener, const std::vector<Endpoint>& members) {
  std::string table;
  neo4j::Packer out(table);
  out.structure(0x70, 1).map(1).text("rt").map(1).text("servers").list(2);
  for (const char* role : {"ROUTE", "WRITE"}) {
    out.map(2).text("role").text(role).text("addresses").list(members.size());
    for (const Endpoint& member : members) out.text(member.text());
  }
  std::string replies(
      "\0\0\0\5"
      "\0\3\xB1\x70\xA0\0\0",
      11);
  put_fixed(replies, table.size(), 2);
  put_fixed(replies.append(table), 0, 2);
  Tcp::socket client = listener.acceptor.accept();
  asio::write(client, asio::buffer(replies));
  return client;
}

void expect_failure(Target& target, ErrorKind kind, std::string_view words) {
  const Error error = error_of([&] { target.checkpoint(); });
  EXPECT_EQ(error.kind(), kind) << error.what();
  EXPECT_TRUE(holds(error.what(), words)) << error.what();
  EXPECT_TRUE(holds(error.what(), "\n  hint: ")) << error.what();
  EXPECT_FALSE(holds(error.what(), "p@ss")) << error.what();
}

TEST_P(ServerTest, TheCheckpointMovesOnlyFromWhereItIs) {
  target->prepare(schema);
  const Chunk chunk = {batch(create_vertices, part, numbered(2)),
                       batch(create_edges, uses, {{integer(0) + integer(1)}})};
  const auto kind_from = [&](const Chunk& rows, const Checkpoint& from) {
    return error_of([&] { target->apply(schema, rows, from, {"ours", 1, 3}); }).kind();
  };
  EXPECT_EQ(kind_from(chunk, {"ours", 1, 0}), ErrorKind::guard);
  EXPECT_EQ(cypher("MATCH (n) RETURN count(n)"), "0");
  apply(chunk);
  for (const Checkpoint& from : {Checkpoint{}, {"ours", 1, 0}, {"ours", 2, 3}, {"theirs", 1, 3}}) {
    EXPECT_EQ(kind_from(chunk, from), ErrorKind::guard);
    EXPECT_EQ(kind_from({}, from), ErrorKind::guard);
  }
  EXPECT_EQ(cypher("MATCH (n:Part) RETURN count(n)"), "2");

  const Checkpoint taken_over{"a:\"b", 7, 0};
  target->apply(schema, {}, at, taken_over);
  EXPECT_EQ(open(address)->checkpoint(), taken_over);
  cypher("MATCH (c:_Reknit) SET c.position = 5");
  expect_failure(*target, ErrorKind::guard, "changed or copied");
}

TEST_P(ServerTest, OneOfSeveralRacingWritersWins) {
  target->prepare(schema);
  for (std::uint64_t round = 1; round <= 12; ++round) {
    std::atomic<int> winners = 0;
    std::vector<std::jthread> writers;
    for (int writer = 0; writer < 3; ++writer) {
      const Chunk chunk = {
          batch(create_vertices, part, {{text(std::to_string(10 * round + writer))}})};
      writers.emplace_back([&, chunk, writer] {
        try {
          open(address)->apply(schema, chunk, at, {std::to_string(writer), round, 1});
          ++winners;
        } catch (const Error& error) {
          EXPECT_TRUE(error.kind() == ErrorKind::guard || error.kind() == ErrorKind::transient)
              << error.what();
        }
      });
    }
    writers.clear();
    EXPECT_EQ(winners, 1);
    at = target->checkpoint();
  }
  EXPECT_EQ(cypher("MATCH (n:Part) RETURN count(n)"), "12");
  EXPECT_EQ(cypher("MATCH (n:_Reknit) RETURN count(n)"), "1");
}

TEST_P(ServerTest, AWriteThatOutlivesItsConnectionLandsOnce) {
  target->prepare(schema);
  apply(create_vertices, part, numbered(2));
  HoldingProxy proxy(address.endpoint, is_neo4j() ? "\x02\xB0\x12" : "GRAPH.QUERY");
  target = open(proxy.in_place_of(address));
  const Chunk chunk = {batch(create_edges, uses, {{integer(0) + integer(1)}})};

  EXPECT_EQ(error_of([&] { apply(chunk); }).kind(), ErrorKind::transient);
  EXPECT_EQ(target->checkpoint(), at);
  proxy.release();
  EXPECT_EQ(error_of([&] { apply(chunk); }).kind(), ErrorKind::transient);
  EXPECT_EQ(target->checkpoint(), after(chunk));
  EXPECT_EQ(cypher("MATCH ()-[e]->() RETURN count(e)"), "1");
}

TEST_P(ServerTest, AWrongPasswordIsFinal) {
  address.password = "p@ss-but-wrong";
  expect_failure(*open(address), ErrorKind::target, "refused the user or password");
  address.user = address.password = "";
  expect_failure(*open(address), ErrorKind::target, "password");
}

TEST_P(ServerTest, AClosedOrSilentPortMayPass) {
  Listener listener;
  ServerAddress silent = listener.in_place_of(address);
  silent.timeout = 50ms;
  expect_failure(*open(silent), ErrorKind::transient, "did not answer within 0.05 s");
  listener.acceptor.close();
  expect_failure(*open(silent), ErrorKind::transient, "cannot connect to 127.0.0.1");
}

TEST_P(ServerTest, AnotherProtocolIsFinal) {
  Listener listener;
  for (const TlsMode tls : {TlsMode::off, TlsMode::unverified}) {
    [[maybe_unused]] const auto answered = std::async([&] {
      Tcp::socket client = listener.acceptor.accept();
      asio::write(client, asio::buffer("HTTP/1.1 400 Bad Request\r\n\r\n"));
      return client;
    });
    address.tls = tls;
    expect_failure(*open(listener.in_place_of(address)), ErrorKind::target, "port");
  }
}

TEST_P(ServerTest, TlsChecksTheCertificateAndItsName) {
  ServerAddress secure = parse_server_address(setting("_TLS"));
  expect_failure(*open(secure), ErrorKind::target, "is not trusted: self-signed");

  setenv("SSL_CERT_FILE", setting("_CERTIFICATE").c_str(), 1);
  target = open(secure);
  target->prepare(schema);
  apply(create_vertices, part, numbered(5'000));
  EXPECT_EQ(scan(part).size(), 5'000);
  secure.endpoint.host = "localhost";
  expect_failure(*open(secure), ErrorKind::target, "is not trusted: hostname mismatch");
  unsetenv("SSL_CERT_FILE");

  secure.tls = TlsMode::unverified;
  EXPECT_EQ(open(secure)->checkpoint(), at);
}

TEST_P(ServerTest, AnUnusableDatabaseIsFinal) {
  ServerAddress other = address;
  other.database = "other";
  if (is_neo4j()) {
    expect_failure(*open(other), ErrorKind::target, "has no such database");
    other.scheme = ServerScheme::neo4j;
    expect_failure(*open(other), ErrorKind::target, "has no such database");
  } else {
    redis({"SET", "other", "not a graph"});
    expect_failure(*open(other), ErrorKind::target, "something other than a graph");
  }
}

class Neo4jTest : public ServerTest {};
class FalkorDbTest : public ServerTest {};
INSTANTIATE_TEST_SUITE_P(On, Neo4jTest, testing::Values(ServerScheme::bolt));
INSTANTIATE_TEST_SUITE_P(On, FalkorDbTest, testing::Values(ServerScheme::falkordb));

TEST_P(Neo4jTest, RoutingLeadsToTheWriter) {
  address.scheme = ServerScheme::neo4j;
  address.database.clear();
  target = open(address);
  EXPECT_EQ(target->checkpoint(), at);
  {
    Listener router;
    target = open(router.in_place_of(address));
    auto answered = std::async([&] { return answer_as_router(router, {}); });
    expect_failure(*target, ErrorKind::transient, "has no leader");
    answered.get();
    answered = std::async([&] { return answer_as_router(router, {address.endpoint}); });
    EXPECT_EQ(target->checkpoint(), at);
  }
  // A refusal closes the connection, and the router that the address names is gone.
  EXPECT_THROW(apply(create_edges, uses, {{integer(0) + integer(1)}}), ContentRefused);
  target->prepare(schema);
  apply(create_vertices, part, numbered(2));
  EXPECT_EQ(scan(part).size(), 2);
}

TEST_P(FalkorDbTest, AFullServerIsFinalAndLosesNothing) {
  target->prepare(schema);
  redis({"CONFIG", "SET", "maxmemory", "1"});
  const Error error = error_of([&] { apply(create_vertices, part, numbered(2)); });
  EXPECT_EQ(error.kind(), ErrorKind::target);
  EXPECT_TRUE(holds(error.what(), "is out of memory")) << error.what();
  redis({"CONFIG", "SET", "maxmemory", "0"});
  apply(create_vertices, part, numbered(2));
  EXPECT_EQ(scan(part).size(), 2);
}

TEST_P(FalkorDbTest, AUserNeedsTwoCommandsOnOneKey) {
  const std::string key = "~" + address.database;
  redis({"ACL", "SETUSER", "narrow", "reset", "on", ">p@ss", key, "+GRAPH.RO_QUERY"});
  ServerAddress narrow = address;
  narrow.user = "narrow";
  narrow.password = "p@ss";
  target = open(narrow);
  EXPECT_EQ(target->checkpoint(), at);
  EXPECT_TRUE(holds(error_of([&] { target->prepare(schema); }).what(), "does not let this user"));
  redis({"ACL", "SETUSER", "narrow", "+GRAPH.QUERY"});
  target->prepare(schema);
  apply(create_vertices, part, numbered(2));
  EXPECT_EQ(scan(part).size(), 2);
}

}  // namespace
}  // namespace reknit::test
