#include <algorithm>
#include <random>

#include "server_fixture.h"

namespace reknit::test {
namespace {

using enum Operation;

const char* const count_edges = "MATCH ()-[e]->() RETURN count(e)";

std::string a_bin() {
  return moment("2026-01-08") + real(0.1 + 0.2);
}

TEST_P(ServerTest, ReadsCreateNothing) {
  EXPECT_EQ(target->checkpoint(), Checkpoint{});
  EXPECT_FALSE(target->has_vertices(schema, part));
  EXPECT_EQ(target->find(schema, part, {text("x")}).at(0), std::nullopt);
  EXPECT_EQ(scan(part), Elements{});
  EXPECT_EQ(scan(uses), Elements{});
  if (is_neo4j()) {
    EXPECT_EQ(cypher("MATCH (n) RETURN count(n)"), "0");
  } else {
    EXPECT_EQ(redis({"EXISTS", address.database}).integer, 0);
  }
}

TEST_P(ServerTest, FindGivesHashesInTheOrderOfTheKeys) {
  target->prepare(schema);
  apply(create_vertices, part, {{integer(3), {{"sync_hash", text("h")}}}, {integer(10'001)}});
  std::vector<std::string> keys;
  for (const Item& item : numbered(10'003)) keys.push_back(item.key);
  std::vector<std::optional<std::string>> expected(keys.size());
  expected[3] = "h";
  expected[10'001] = "";
  EXPECT_EQ(target->find(schema, part, keys), expected);
  EXPECT_TRUE(target->has_vertices(schema, part));
  EXPECT_FALSE(target->has_vertices(schema, bin));
}

TEST_P(ServerTest, PatchesLeaveWhatOthersAdded) {
  target->prepare(schema);
  const Properties both = {{"a", integer(1)}, {"b", integer(2)}};
  const std::string loop = integer(1) + integer(1);
  apply({batch(create_vertices, part, {{integer(1), both}}),
         batch(create_edges, uses, {{loop, both}})});
  cypher("MATCH (n:Part)-[e]->() SET n:Starred, n.score = 9, e.score = 8");

  // A second row that names other properties makes the patches maps.
  apply(merge_vertices, part, {{integer(1), {{"a", null()}}}, {integer(2), {{"b", null()}}}});
  apply(merge_vertices, part, {{integer(1), {{"c", integer(3)}}}});
  apply(merge_edges, uses,
        {{loop, {{"a", null()}}}, {integer(1) + integer(2), {{"b", text("x")}}}});

  EXPECT_EQ(scan(part),
            (Elements{{integer(1), {{"b", integer(2)}, {"c", integer(3)}, {"score", integer(9)}}},
                      {integer(2), {}}}));
  EXPECT_EQ(scan(uses), (Elements{{loop, {{"b", integer(2)}, {"score", integer(8)}}},
                                  {integer(1) + integer(2), {{"b", text("x")}}}}));
  EXPECT_EQ(cypher("MATCH (n:Starred) RETURN n.id"), "1");
}

TEST_P(ServerTest, ANullIdentityMatchesOnlyNull) {
  target->prepare(schema);
  apply({batch(create_vertices, part, numbered(1)), batch(create_vertices, bin, {{a_bin()}})});
  const std::string ends = integer(0) + a_bin();
  const std::vector<Item> edges = {{ends + text("") + integer(1)},
                                   {ends + text("") + null()},
                                   {ends + null() + integer(1)},
                                   {ends + null() + null()}};
  for (const Item& edge : edges) apply(merge_edges, stored, {edge});
  apply(merge_edges, stored, edges);
  EXPECT_EQ(cypher(count_edges), "4");
  apply(remove_edges, stored, {edges[1], edges[3], {integer(5) + a_bin() + null() + null()}});
  EXPECT_EQ(scan(stored), (Elements{{edges[0].key, {}}, {edges[2].key, {}}}));
}

TEST_P(ServerTest, AMissingEndIsRefusedAndTheCheckpointTellsWhatLanded) {
  target->prepare(schema);
  apply(create_vertices, part, numbered(2));
  for (const Operation operation : {create_edges, merge_edges}) {
    for (const std::string& dangling : {integer(0) + integer(9), integer(9) + integer(0)}) {
      const Chunk chunk = {batch(merge_vertices, part, {{integer(2)}}),
                           batch(operation, uses, {{dangling}, {integer(0) + integer(1)}}),
                           batch(merge_vertices, part, {{integer(3)}})};
      EXPECT_THROW(apply(chunk), ContentRefused);
      at.rows += is_neo4j() ? 0 : 1;
      ASSERT_EQ(target->checkpoint(), at);
      EXPECT_EQ(cypher(count_edges), "0");
      EXPECT_EQ(scan(part).size(), is_neo4j() ? 2 : 3);
    }
  }
}

TEST_P(ServerTest, ARefusedFirstWriteLeavesNoTrace) {
  target->prepare(schema);
  EXPECT_THROW(apply(create_edges, uses, {{integer(0) + integer(1), {{"a", integer(1)}}}}),
               ContentRefused);
  EXPECT_EQ(cypher("MATCH (n) RETURN count(n)"), "0");
  apply(create_vertices, part, numbered(2));
  apply(create_edges, uses, {{integer(0) + integer(1), {{"a", integer(1)}}}});
  EXPECT_EQ(scan(uses), (Elements{{integer(0) + integer(1), {{"a", integer(1)}}}}));
  EXPECT_EQ(target->checkpoint(), at);
}

TEST_P(ServerTest, AWriteToAWipedGraphDoesNotSpoilLaterOnes) {
  const Chunk chunk = {batch(create_vertices, part, {{integer(0), {{"c", integer(1)}}}})};
  EXPECT_EQ(error_of([&] { target->apply(schema, chunk, {"ours", 1, 5}, {"ours", 1, 6}); }).kind(),
            ErrorKind::guard);
  target->prepare(schema);
  apply(chunk);
  EXPECT_EQ(scan(part), (Elements{{integer(0), {{"c", integer(1)}}}}));
  EXPECT_EQ(cypher("MATCH (n) RETURN count(n)"), "2");
}

TEST_P(ServerTest, ABrokenConstraintIsRefusedWithoutItsValue) {
  target->prepare(schema);
  if (is_neo4j()) {
    cypher("CREATE CONSTRAINT theirs FOR (n:Part) REQUIRE n.a IS UNIQUE");
  } else {
    cypher("CREATE INDEX FOR (n:Part) ON (n.a)");
    redis({"GRAPH.CONSTRAINT", "CREATE", address.database, "UNIQUE", "NODE", "Part", "PROPERTIES",
           "1", "a"});
    target->prepare(schema);
  }
  apply(create_vertices, part, {{integer(0), {{"a", text("secret")}}}});
  const auto repeat = [&] { apply(merge_vertices, part, {{integer(1), {{"a", text("secret")}}}}); };
  EXPECT_THROW(repeat(), ContentRefused);
  EXPECT_FALSE(holds(error_of(repeat).what(), "secret"));
  EXPECT_EQ(target->checkpoint(), at);
  EXPECT_EQ(scan(part).size(), 1);
}

TEST_P(ServerTest, DeclaredIndexesFollowTheSchema) {
  const auto kinds_indexed_on_b = [&] {
    return cypher(
        is_neo4j()
            ? "SHOW RANGE INDEXES YIELD entityType, properties WHERE 'b' IN "
              "properties RETURN entityType ORDER BY entityType"
            : "MATCH (:Part {id: 0}) CALL db.indexes() YIELD entitytype, properties WHERE 'b' IN "
              "properties RETURN entitytype ORDER BY entitytype");
  };
  schema.vertices[index_of(part)].indexes = {{{"a", "b"}}, {{"id"}}};
  schema.edges[index_of(uses)].indexes = {{{"b"}}};
  target->prepare(schema);
  target->prepare(schema);
  apply(create_vertices, part, numbered(2));
  EXPECT_TRUE(holds(kinds_indexed_on_b(), "NODE"));
  EXPECT_TRUE(holds(kinds_indexed_on_b(), "RELATIONSHIP"));
  apply(create_edges, uses, {{integer(0) + integer(1), {{"b", text("old")}}}});
  apply(merge_edges, uses, {{integer(0) + integer(1), {{"b", text("new")}}}});
  EXPECT_EQ(scan(uses), (Elements{{integer(0) + integer(1), {{"b", text("new")}}}}));

  schema.edges[index_of(uses)].indexes.clear();
  target->prepare(schema);
  EXPECT_EQ(holds(kinds_indexed_on_b(), "RELATIONSHIP"), !is_neo4j());
}

TEST_P(ServerTest, ReleaseSparesWhatOthersUse) {
  target->prepare(schema);
  apply(create_vertices, part, numbered(5));
  cypher("MATCH (n:Part {id: 1}) SET n:Starred");
  cypher("MATCH (n:Part {id: 2}) SET n.score = 1");
  cypher("MATCH (a:Part {id: 3}), (b:Part {id: 4}) CREATE (a)-[:LIKES]->(b)");
  apply(release_vertices, part, numbered(6));
  EXPECT_EQ(cypher("MATCH (n:Part) RETURN n.id ORDER BY n.id"), "1\n2\n3\n4");
  EXPECT_NO_THROW(apply(release_vertices, part, {{integer(9)}}));
}

TEST_P(ServerTest, AHubGoesInStepsThatTheCheckpointGuards) {
  target->prepare(schema);
  apply(create_vertices, part, numbered(3));
  apply(create_edges, uses, {{integer(1) + integer(2)}, {integer(0) + integer(0)}});
  cypher(
      "MATCH (hub:Part {id: 0}) UNWIND range(1, 11000) AS i CREATE "
      "(hub)-[:TO]->(:Leaf)-[:FROM]->(hub)");
  const Batch removal = batch(remove_vertices, part, {{integer(0)}, {integer(7)}});

  const Checkpoint elsewhere{"ours", 1, 99};
  EXPECT_EQ(error_of([&] { target->apply(schema, {removal}, elsewhere, {"ours", 1, 101}); }).kind(),
            ErrorKind::guard);
  EXPECT_EQ(cypher(count_edges), "22002");

  // The steps commit apart from the chunk, which shows when the chunk itself is refused.
  EXPECT_THROW(apply({batch(create_edges, uses, {{integer(8) + integer(9)}}), removal}),
               ContentRefused);
  EXPECT_EQ(cypher(count_edges), "1");
  EXPECT_EQ(target->checkpoint(), at);

  apply({removal});
  EXPECT_EQ(scan(part), (Elements{{integer(1), {}}, {integer(2), {}}}));
}

TEST_P(ServerTest, AChunkOfManyStatementsLandsWhole) {
  target->prepare(schema);
  Chunk chunk = {batch(create_vertices, part, numbered(10'050))};
  for (int number = 0; number < 100; ++number) {
    chunk.push_back(batch(create_edges, uses, {{integer(number) + integer(10'049)}}));
  }
  chunk.push_back(batch(merge_edges, uses, {}));
  apply(chunk);
  EXPECT_EQ(target->checkpoint(), (Checkpoint{"ours", 1, 10'150}));
  EXPECT_EQ(cypher("MATCH (n:Part) RETURN count(n)"), "10050");
  EXPECT_EQ(cypher(count_edges), "100");
}

TEST_P(ServerTest, AReplacedKeyNoLongerHasToBeUnique) {
  target->prepare(schema);
  apply(create_vertices, part, numbered(1));
  VertexType successor = schema[part];
  successor.key.push_back(PropertyId{1});
  schema.vertices[index_of(part)].status = TypeStatus::replaced;
  schema.vertices.push_back(successor);
  apply(remove_vertices, part, numbered(1));
  target->prepare(schema);
  target->prepare(schema);
  apply(create_vertices, VertexTypeId{2}, {{integer(0) + text("x")}, {integer(0) + text("y")}});
  EXPECT_EQ(cypher("MATCH (n:Part) RETURN count(n)"), "2");
}

TEST_P(ServerTest, KeysThatAreAlreadyDoubledAreNeverGuessedAt) {
  schema.vertices[index_of(part)].name = "Doubled";
  cypher("CREATE (:Doubled {id: 'secret'}), (:Doubled {id: 'secret'})");
  if (is_neo4j()) {
    const Error error = error_of([&] { target->prepare(schema); });
    EXPECT_EQ(error.kind(), ErrorKind::target);
    EXPECT_TRUE(holds(error.what(), "cannot make (id) unique among the nodes labelled Doubled"));
    EXPECT_FALSE(holds(error.what(), "secret"));
    return;
  }
  target->prepare(schema);
  // Two vertices are found for two keys, though one key has none.
  EXPECT_THROW(
      apply(create_edges, uses, {{text("secret") + text("secret")}, {text("x") + text("x")}}),
      ContentRefused);
  EXPECT_EQ(cypher(count_edges), "0");
}

// Plays random batches against the server and against two maps.
TEST_P(ServerTest, FollowsAPlainModel) {
  target->prepare(schema);
  std::mt19937 random(1);
  const std::vector<std::string> keys = {text("k"),  text(" k"),    text("K"),
                                         integer(1), boolean(true), real(1.5)};
  const std::vector<std::string> values = {null(),    integer(1),         real(1),
                                           text("1"), list({integer(1)}), list({real(1)})};
  const auto pick = [&](const auto& from) { return from[random() % from.size()]; };
  Elements vertices;
  Elements edges;
  const auto touches = [](const std::string& edge, const std::string& vertex) {
    ByteReader in(edge);
    return take_value(in) == vertex || in.rest() == vertex;
  };

  for (int round = 0; round < 40; ++round) {
    Chunk chunk;
    for (int batches = 0; batches < 4; ++batches) {
      const Operation operation =
          pick(std::vector{create_vertices, merge_vertices, merge_vertices, remove_vertices,
                           release_vertices, create_edges, merge_edges, merge_edges, remove_edges});
      const bool creates = operation == create_vertices || operation == create_edges;
      const bool puts = creates || operation == merge_vertices || operation == merge_edges;
      Elements& model = is_on_edges(operation) ? edges : vertices;
      std::vector<Item> items;
      std::set<std::string> seen;
      for (int rows = 0; rows < (is_on_edges(operation) ? 8 : 2); ++rows) {
        const std::string source = pick(keys);
        const std::string end = is_on_edges(operation) ? pick(keys) : "";
        Item item{source + end};
        const bool lacks_end =
            !end.empty() && !(vertices.contains(source) && vertices.contains(end));
        if (!seen.insert(item.key).second || (puts && lacks_end) ||
            (creates && model.contains(item.key)))
          continue;
        if (puts) {
          for (const char* name : {"a", "b"}) {
            if (random() % 3 != 0) item.patch[name] = pick(values);
          }
          Properties& properties = model[item.key];
          for (const auto& [name, value] : item.patch) properties[name] = value;
          std::erase_if(properties, [](const auto& entry) { return entry.second == null(); });
        } else if (operation == release_vertices) {
          const bool has_edge = std::any_of(edges.begin(), edges.end(), [&](const auto& edge) {
            return touches(edge.first, source);
          });
          if (!has_edge && model[source].empty()) model.erase(source);
        } else {
          model.erase(item.key);
          std::erase_if(edges, [&](const auto& edge) { return touches(edge.first, item.key); });
        }
        items.push_back(std::move(item));
      }
      chunk.push_back(is_on_edges(operation) ? batch(operation, uses, items)
                                             : batch(operation, part, items));
    }
    apply(chunk);
    ASSERT_EQ(scan(part), vertices) << "round " << round;
    ASSERT_EQ(scan(uses), edges) << "round " << round;
  }
}

}  // namespace
}  // namespace reknit::test
