#include "server_fixture.h"

#include <cstdlib>

#include "core/json.h"
#include "core/properties.h"
#include "target/falkordb/falkordb_target.h"
#include "target/falkordb/graph_client.h"
#include "target/neo4j/bolt.h"
#include "target/neo4j/neo4j_target.h"

namespace reknit::test {
namespace {

template <typename Put, typename... Arguments>
std::string packed(Put put, Arguments... arguments) {
  std::string out;
  put(out, arguments...);
  return out;
}

Schema make_schema() {
  constexpr PropertyId first{0};
  constexpr PropertyId second{1};
  Schema schema;
  schema.vertices.push_back(
      {{"Part",
        {{"id"}, {"a"}, {"b"}, {"c"}, {"when", PropertyType::datetime}, {"sync_hash"}},
        {first}}});
  schema.vertices.push_back(
      {{"Bin",
        {{"day", PropertyType::datetime}, {"size", PropertyType::real}, {"a"}},
        {first, second}}});
  schema.edges.push_back({{"USES", {{"a"}, {"b"}}, {}}, part, part});
  schema.edges.push_back({{"IN", {{"lot"}, {"shelf"}, {"a"}, {"b"}}, {first, second}}, part, bin});
  return schema;
}

}  // namespace

std::string null() {
  return packed(put_null);
}
std::string boolean(bool value) {
  return packed(put_boolean, value);
}
std::string integer(std::int64_t value) {
  return packed(put_integer, value);
}
std::string real(double value) {
  return packed(put_real, value);
}
std::string text(std::string_view value) {
  return packed(put_text, value);
}
std::string moment(std::string_view iso) {
  return packed(put_time, iso);
}

std::string list(const std::vector<std::string>& items) {
  std::string out = packed(begin_list);
  for (const std::string& item : items) out += item;
  return out + packed(end_list);
}

void ServerTest::SetUp() {
  const std::string url = setting("");
  ASSERT_NE(url, "") << "run these through tests/test_server_clients.py, which starts the server";
  address = parse_server_address(url);
  wipe();
  schema = make_schema();
  target = open(address);
}

std::string ServerTest::setting(const std::string& suffix) {
  const std::string name = (is_neo4j() ? "REKNIT_TEST_NEO4J" : "REKNIT_TEST_FALKORDB") + suffix;
  const char* const value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

std::unique_ptr<Target> ServerTest::open(const ServerAddress& server) {
  return is_neo4j() ? open_neo4j(server) : open_falkordb(server);
}

void ServerTest::wipe() const {
  if (!is_neo4j()) {
    redis({"DEL", address.database});
    redis({"GRAPH.CONFIG", "SET", "RESULTSET_SIZE", "-1"});
    redis({"GRAPH.CONFIG", "SET", "TIMEOUT", "0"});
    redis({"CONFIG", "SET", "maxmemory", "0"});
    return;
  }
  cypher("MATCH (n) DETACH DELETE n");
  // The usual constraints stay, because each takes long to make.
  neo4j::BoltConnection connection(address, address.endpoint);
  std::vector<std::string> drops;
  connection.query(
      {"SHOW RANGE INDEXES YIELD name, owningConstraint, labelsOrTypes, properties "
       "WHERE NOT (name STARTS WITH 'reknit_' AND labelsOrTypes + properties IN "
       "[['Part', 'id'], ['Bin', 'day', 'size']])"},
      [&](const std::vector<Value>& record) {
        drops.push_back((record[1].kind == ValueKind::null ? "DROP INDEX " : "DROP CONSTRAINT ") +
                        record[0].text);
      });
  for (const std::string& drop : drops) connection.query({drop});
}

Batch ServerTest::make_batch(Operation operation, std::uint16_t id, const ElementType& type,
                             const std::vector<Item>& items) {
  Batch made{operation, id};
  for (const Item& item : items) {
    std::map<PropertyId, std::string> in_order;
    for (const auto& [name, value] : item.patch) in_order[type.find_property(name).value()] = value;
    std::string& patch = bytes_.emplace_back();
    for (const auto& [property, value] : in_order) put_property(patch, property, value);
    made.rows.push_back({bytes_.emplace_back(item.key), patch});
  }
  return made;
}

Checkpoint ServerTest::after(const Chunk& chunk) const {
  Checkpoint to{"ours", 1, at.rows};
  for (const Batch& each : chunk) to.rows += each.rows.size();
  return to;
}

void ServerTest::apply(const Chunk& chunk) {
  target->apply(schema, chunk, at, after(chunk));
  at = after(chunk);
}

void ServerTest::add(const StoredElement& element, Elements& elements) {
  const auto [entry, is_new] = elements.try_emplace(element.key);
  EXPECT_TRUE(is_new) << "a scan gave an element twice";
  for (const auto& [name, value] : element.properties) put_value(entry->second[name], value);
}

std::string ServerTest::cypher(const std::string& query) const {
  std::string lines;
  const auto print = [&](const std::vector<Value>& record) {
    if (!lines.empty()) lines += '\n';
    put_json_value(lines, record.at(0));
  };
  if (is_neo4j()) {
    neo4j::BoltConnection(address, address.endpoint).query({query}, print);
  } else if (query.starts_with("MATCH") && holds(query, "RETURN")) {
    const auto records = falkordb::GraphClient(address).read({query});
    for (const auto& record : records.value().rows) print(record);
  } else {
    redis({"GRAPH.QUERY", address.database, query});
  }
  return lines;
}

Value ServerTest::redis(std::initializer_list<std::string_view> command) const {
  falkordb::RedisConnection connection(address);
  connection.send({"AUTH", address.user.empty() ? "default" : address.user, address.password});
  connection.receive();
  connection.send(command);
  falkordb::Reply reply = connection.receive();
  EXPECT_EQ(reply.error, "");
  return std::move(reply.value);
}

std::vector<Item> numbered(std::int64_t count) {
  std::vector<Item> items;
  items.reserve(count);
  for (std::int64_t number = 0; number < count; ++number) items.push_back({integer(number)});
  return items;
}

INSTANTIATE_TEST_SUITE_P(On, ServerTest,
                         testing::Values(ServerScheme::bolt, ServerScheme::falkordb),
                         [](const auto& server) {
                           return server.param == ServerScheme::bolt ? "Neo4j" : "FalkorDB";
                         });

}  // namespace reknit::test
