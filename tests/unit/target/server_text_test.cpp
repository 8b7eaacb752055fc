// What the Neo4j and FalkorDB targets do without a server: URLs, encodings, names and messages.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstdlib>

#include "core/hash.h"
#include "core/iso_time.h"
#include "core/json.h"
#include "core/properties.h"
#include "target/address.h"
#include "target/cypher/calendar.h"
#include "target/cypher/statements.h"
#include "target/falkordb/dialect.h"
#include "target/falkordb/failure.h"
#include "target/falkordb/falkordb_target.h"
#include "target/neo4j/dialect.h"
#include "target/neo4j/failure.h"
#include "target/neo4j/neo4j_target.h"
#include "target/neo4j/packstream.h"
#include "thrown.h"

namespace reknit {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

TEST(ServerAddress, ReadsEveryPart) {
  const ServerAddress address =
      parse_server_address("Neo4j+SSC://a%40b:p:%2F%25@x@[::1]:7000/my%20db?timeout=1.5");
  EXPECT_EQ(address.scheme, ServerScheme::neo4j);
  EXPECT_EQ(address.tls, TlsMode::unverified);
  EXPECT_EQ(address.user, "a@b");
  EXPECT_EQ(address.password, "p:/%@x");
  EXPECT_EQ(address.endpoint, (Endpoint{"::1", 7000}));
  EXPECT_EQ(address.database, "my db");
  EXPECT_EQ(address.timeout, 1500ms);
  EXPECT_EQ(address.printable(), "neo4j+ssc://[::1]:7000/my%20db");
}

TEST(ServerAddress, HasDefaults) {
  EXPECT_EQ(parse_server_address("bolt://DB/").printable(), "bolt://db:7687");
  EXPECT_EQ(parse_server_address(" falkordb+s://:pw@db/g\n").printable(), "falkordb+s://db:6379/g");
  EXPECT_TRUE(is_server_url("bolt+s:nonsense"));
  EXPECT_FALSE(is_server_url("sqlite:bolt.db"));
}

TEST(ServerAddress, TakesThePasswordFromTheEnvironmentIfTheUrlHasNone) {
  setenv("REKNIT_TARGET_PASSWORD", "100%", 1);
  EXPECT_EQ(parse_server_address("bolt://ada@db").password, "100%");
  EXPECT_EQ(parse_server_address("bolt://ada:own@db").password, "own");
  unsetenv("REKNIT_TARGET_PASSWORD");
}

TEST(ServerAddress, RefusesWithoutQuoting) {
  for (const char* url : {"secret",
                          "ada:secret@db",
                          "http://ada:secret@db",
                          "bolt:/ada:secret@db",
                          "bolt://ada:secret",
                          "bolt://ada:1/secret@db",
                          "bolt://ada:secret?@db",
                          "bolt://ada:secret%@db",
                          "bolt://ada:secret%4@db",
                          "bolt://ada:secret%zz@db",
                          "bolt://ada:secret@",
                          "bolt://ada:secret@db:0",
                          "bolt://ada:secret@db:65536",
                          "bolt://ada:secret@[::1",
                          "bolt://ada:secret@::1",
                          "bolt://db secret",
                          "bolt://db?password=secret",
                          "bolt://ada:secret@db?timeout=0",
                          "bolt://ada:secret@db?timeout=nan",
                          "falkordb://ada:secret@db",
                          "falkordb://db/secret%00"}) {
    const Error error = error_of([&] { parse_server_address(url); });
    EXPECT_EQ(error.kind(), ErrorKind::manifest) << url;
    EXPECT_FALSE(holds(error.what(), "secret")) << url;
  }
}

std::string packed_hex(const Value& value) {
  std::string bytes;
  neo4j::Packer(bytes).value(value);
  return to_hex(bytes);
}

Value unpacked(const std::string& field) {
  return neo4j::unpack_message("\xB1\x71" + field).fields.at(0);
}

std::string json_of(const Value& value) {
  std::string json;
  put_json_value(json, value);
  return json;
}

TEST(PackStream, UsesTheShortestFormOfTheSpecification) {
  const std::vector<std::pair<std::int64_t, std::string>> integers = {
      {127, "7f"},
      {-16, "f0"},
      {-17, "c8ef"},
      {-128, "c880"},
      {128, "c90080"},
      {-32'769, "caffff7fff"},
      {2'147'483'648, "cb0000000080000000"}};
  for (const auto& [number, hex] : integers) {
    EXPECT_EQ(packed_hex({.kind = ValueKind::integer, .integer = number}), hex);
  }
  const std::vector<std::pair<std::size_t, std::string>> texts = {
      {15, "8f78"}, {16, "d01078"}, {256, "d1010078"}, {65'536, "d20001000078"}};
  for (const auto& [size, hex] : texts) {
    EXPECT_TRUE(
        packed_hex({.kind = ValueKind::text, .text = std::string(size, 'x')}).starts_with(hex));
  }
  EXPECT_EQ(packed_hex({.kind = ValueKind::real, .real = 1.5}), "c13ff8000000000000");
  EXPECT_EQ(packed_hex({.kind = ValueKind::list, .items = {{}, {ValueKind::boolean, 1}}}),
            "92c0c3");
  EXPECT_EQ(packed_hex({.kind = ValueKind::time, .text = "1969-12-31"}), "b144ff");
  EXPECT_EQ(packed_hex({.kind = ValueKind::time, .text = "1970-01-01T00:01:00"}), "b2643c00");
  EXPECT_EQ(packed_hex({.kind = ValueKind::time, .text = "1970-01-01T00:00:01.000000002Z"}),
            "b349010200");
}

RC_GTEST_PROP(PackStream, ReadsWhatItWrites,
              (const std::vector<std::int64_t>& numbers, const std::string& text)) {
  Value list{.kind = ValueKind::list, .items = {{.kind = ValueKind::text, .text = text}}};
  for (const std::int64_t number : numbers) list.items.push_back({ValueKind::integer, number});
  std::string bytes;
  neo4j::Packer(bytes).value(list);
  RC_ASSERT(json_of(unpacked(bytes)) == json_of(list));
  bytes.pop_back();
  RC_ASSERT_THROWS_AS(unpacked(bytes), Error);
}

TEST(PackStream, GivesOtherTypesAPlainForm) {
  EXPECT_EQ(json_of(unpacked("\xA1\x81k\x01")), R"(["k",1])");
  EXPECT_EQ(json_of(unpacked("\xCC\x02\xAB\x01")), R"("ab01")");
  EXPECT_EQ(json_of(unpacked("\xB1\x74\x05")), R"("00:00:00.000000005")");
  EXPECT_EQ(json_of(unpacked("\xB2\x56\x01\x02")), "[1,2]");
}

TEST(PackStream, RefusesMalformedBytes) {
  for (const std::string& field : {"\xC4"s, "\xD3"s, "\xD6\xFF\xFF\xFF\xFF"s, "\x01\x01"s,
                                   "\xB0\x44"s, std::string(100'000, '\x91') + '\x01'}) {
    EXPECT_EQ(error_of([&] { unpacked(field); }).kind(), ErrorKind::target);
  }
}

TEST(Calendar, ReadsOnlyTheCanonicalSpelling) {
  using cypher::TimeForm;
  EXPECT_EQ(cypher::parse_time("2024-10-04"),
            (cypher::Time{TimeForm::date, 20'000 * seconds_per_day}));
  EXPECT_EQ(cypher::parse_time("1969-12-31T23:59:59.250Z"),
            (cypher::Time{TimeForm::utc, -1, 250'000'000}));
  for (const char* text :
       {"", "soon", "2026-02-30", "2026-01-08 06:00:00", "2026-01-08T24:00:00", "2026-01-08T06:00",
        "2026-01-08T06:00:00.5", "2026-01-08T06:00:00.000", "2026-01-08T06:00:00+01:00"}) {
    EXPECT_EQ(cypher::parse_time(text), std::nullopt) << text;
  }
}

TEST(CheckpointText, HasOneSpelling) {
  EXPECT_EQ(cypher::position_of({"a:b", 2, 30}), "a:b:2:30");
  EXPECT_EQ(cypher::parse_position("a:b:2:30"), (Checkpoint{"a:b", 2, 30}));
  for (const char* text : {"a", "a:2", ":2:30", "a:02:30", "a:2:-1"}) {
    EXPECT_EQ(cypher::parse_position(text), std::nullopt) << text;
  }
}

TEST(StatementText, KeepsValuesInParametersAndFindsEachEndOnce) {
  const Schema schema{{{{"A", {{"id"}}, {PropertyId{0}}}}}, {{{"TO", {{"note"}}}}}};
  std::string first;
  std::string second;
  std::string patch(1, '\0');
  for (const int end : {7, 8}) put_integer(first, end);
  for (const int end : {7, 9}) put_integer(second, end);
  put_text(patch, R"(se\"cret)");
  const Batch batch{Operation::create_edges, 0, {{first, patch}, {second, ""}}};
  const cypher::Statement statement = cypher::Statements(falkordb::dialect, schema)
                                          .write(batch, batch.rows, cypher::Move{{}, {"L", 1, 2}});
  EXPECT_EQ(statement.parameters,
            R"(CYPHER size=2 rows=[[0,0,"se\\\"cret"],[0,1,null]] sources=[[0,7]] )"
            R"(targets=[[0,8],[1,9]] from="" to="L:1:2" )");
  EXPECT_TRUE(holds(statement.text, "CREATE (a)-[made:`TO` {`note`: r[2]}]->(b)"));
}

TEST(Names, CannotEndTheirQuoting) {
  EXPECT_EQ(neo4j::dialect.quote("a`\\u0060"), "`a``\\u005Cu0060`");
  EXPECT_THROW(falkordb::dialect.quote("a`"), Error);
}

TEST(Names, AreRefusedTogetherAndByName) {
  const Schema schema{{{{"_Reknit", {{"a`b"}, {"nul\0"s}, {std::string(600, 'n')}}}}}, {{{""}}}};
  const Error on_falkordb = error_of([&] { open_falkordb({})->check_names(schema); });
  const Error on_neo4j = error_of([&] { open_neo4j({})->check_names(schema); });
  for (const Error& error : {on_falkordb, on_neo4j}) {
    EXPECT_EQ(error.kind(), ErrorKind::manifest);
    for (const char* words : {"_Reknit is kept", R"("nul\u0000")", R"(relation "" is empty)"}) {
      EXPECT_TRUE(holds(error.what(), words)) << error.what();
    }
  }
  for (const char* words :
       {R"(property "a`b" of vertex type "_Reknit" holds "`")", "is over 490 bytes"}) {
    EXPECT_TRUE(holds(on_falkordb.what(), words));
    EXPECT_FALSE(holds(on_neo4j.what(), words));
  }
}

TEST(Failures, HaveAKindAndQuoteNothing) {
  const ServerAddress address = parse_server_address("bolt://ada:secret@db");
  const auto expect = [](ErrorKind kind, const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_FALSE(holds(error.what(), "secret")) << error.what();
  };
  const auto from_neo4j = [&](const char* code) {
    return error_of([&] { neo4j::throw_failure(address, code, "value 'secret'"); });
  };
  expect(ErrorKind::transient, from_neo4j("Neo.ClientError.Cluster.NotALeader"));
  expect(ErrorKind::transient, from_neo4j("Neo.TransientError.Transaction.DeadlockDetected"));
  expect(ErrorKind::transient, from_neo4j("Neo.TransientError.Transaction.Outdated"));
  expect(ErrorKind::target, from_neo4j("Neo.TransientError.General.MemoryPoolOutOfMemoryError"));
  expect(ErrorKind::target, from_neo4j("Neo.ClientError.Statement.SyntaxError"));

  const auto from_falkordb = [&](const char* reply) {
    return error_of([&] { falkordb::throw_failure(address, reply); });
  };
  expect(ErrorKind::transient, from_falkordb("LOADING Redis is loading the dataset in memory"));
  expect(ErrorKind::transient, from_falkordb("Query timed out"));
  expect(ErrorKind::target,
         from_falkordb("ERR unknown command 'GRAPH.QUERY', with args: 'secret'"));
  expect(ErrorKind::target, from_falkordb("errMsg: Invalid input errCtx: secret"));
  expect(ErrorKind::target, from_falkordb("'secret' not defined"));
}

}  // namespace
}  // namespace reknit
