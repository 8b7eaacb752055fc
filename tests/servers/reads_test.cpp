#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "server_fixture.h"
#include "target/falkordb/dialect.h"
#include "target/neo4j/bolt.h"
#include "target/neo4j/dialect.h"

namespace reknit::test {
namespace {

using enum Operation;
using namespace std::string_literals;
using Integers = std::numeric_limits<std::int64_t>;
using Reals = std::numeric_limits<double>;

std::vector<std::string> awkward_texts() {
  return {"a",      "A",     " a",      "a ",       "\ta\n", "a\1b", "b",     "a b",  "a,b",
          "a\\\"b", "a\\",   "\\u00e9", "é😀",      "a'b",   "a*",   "$rows", "r1 2", "s",
          "\"}])",  "a\r\n", "//a",     "\\u0060)", "7",     "%s%n", "null"};
}

TEST_P(ServerTest, ValuesComeBackExactly) {
  target->prepare(schema);
  std::vector<std::string> values = {text(""),
                                     text(std::string(100'000, 'x')),
                                     boolean(true),
                                     boolean(false),
                                     integer(0),
                                     integer(Integers::min()),
                                     integer(Integers::max()),
                                     real(0),
                                     real(7),
                                     real(-0.1),
                                     real(1e22),
                                     real(Reals::max()),
                                     real(Reals::lowest()),
                                     real(Reals::min()),
                                     real(Reals::denorm_min()),
                                     list({}),
                                     list({text("a\""), text("")}),
                                     list({real(0.1 + 0.2), real(1)}),
                                     list({boolean(false)})};
  for (const std::string& each : awkward_texts()) values.push_back(text(each));
  std::mt19937_64 random(1);
  while (values.size() < 2'000) {
    const auto number = std::bit_cast<double>(random());
    if (std::isfinite(number)) values.push_back(real(number));
  }
  values.push_back(is_neo4j() ? text("a\0b"s) : list({integer(1), real(2.5), text("x")}));

  std::vector<Item> items = numbered(std::ssize(values));
  Elements expected;
  for (std::size_t index = 0; index < items.size(); ++index) {
    expected[items[index].key] = items[index].patch = {{"a", values[index]}};
  }
  apply(create_vertices, part, items);
  Elements found = scan(part);
  for (const auto& [key, properties] : expected) EXPECT_EQ(found[key], properties);
}

TEST_P(ServerTest, TimesAreTheServersOwnWhereItHasThem) {
  target->prepare(schema);
  const std::vector<std::pair<std::string, std::string>> times = {
      {"date", "2026-01-08"},
      {"date", "0001-01-01"},
      {"localdatetime", "1969-12-31T23:59:59.250"},
      {"localdatetime", "2026-01-08T06:00:00"},
      {"datetime", "9999-12-31T23:59:59.000000001Z"}};
  for (const auto& [function, iso] : times) {
    apply(merge_vertices, part, {{integer(0), {{"when", moment(iso)}}}});
    const std::string literal =
        std::string(is_neo4j() ? function : "").append("('").append(iso).append("')");
    EXPECT_EQ(cypher("MATCH (n:Part) RETURN n.when = " + literal), "true") << iso;
    EXPECT_EQ(scan(part), (Elements{{integer(0), {{"when", moment(iso)}}}}));
  }
}

TEST_P(ServerTest, EachKeyFindsItselfAlone) {
  target->prepare(schema);
  std::vector<std::string> keys = {integer(7),
                                   integer(1),
                                   boolean(true),
                                   integer(-1),
                                   real(0.1 + 0.2),
                                   real(0.3),
                                   integer(9'007'199'254'740'992),
                                   integer(9'007'199'254'740'993),
                                   integer(Integers::min()),
                                   integer(Integers::min() + 1),
                                   text(std::string(target->limits().key_bytes - 2, 'k'))};
  for (const std::string& each : awkward_texts()) keys.push_back(text(each));
  Elements vertices;
  Elements edges;
  std::vector<Item> marks;
  std::vector<Item> loops;
  for (const std::string& key : keys) {
    apply(merge_vertices, part, {{key}});
    marks.push_back({key, vertices[key] = {{"a", key}}});
    loops.push_back({key + key, edges[key + key]});
  }
  apply({batch(merge_vertices, part, marks), batch(create_edges, uses, loops)});
  EXPECT_EQ(scan(part), vertices);
  EXPECT_EQ(scan(uses), edges);

  apply(remove_edges, uses, {{text(" a") + text(" a")}});
  apply(remove_vertices, part, {{text("a")}, {text("a ")}});
  for (const char* key : {"a", "a ", " a"}) edges.erase(text(key) + text(key));
  EXPECT_EQ(scan(uses), edges);
  EXPECT_EQ(scan(part).size(), keys.size() - 2);
}

TEST_P(ServerTest, WhatWouldNotComeBackIsRefused) {
  target->prepare(schema);
  std::vector<Item> items = {{text(std::string(9'000, 'k'))},
                             {integer(0), {{"a", list({integer(1), null()})}}},
                             {integer(0), {{"a", list({list({})})}}}};
  if (is_neo4j()) {
    items.push_back({integer(0), {{"a", list({integer(1), real(2.5)})}}});
  } else {
    items.insert(items.end(), {{integer(0), {{"a", text("a\0b"s)}}}, {text("")}, {text(" \1\t")}});
  }
  for (const Item& item : items) {
    EXPECT_THROW(apply(create_vertices, part, {item}), ContentRefused);
    EXPECT_THROW(apply(merge_vertices, part, {item}), ContentRefused);
  }
  EXPECT_EQ(cypher("MATCH (n) RETURN count(n)"), "0");
}

TEST_P(ServerTest, NamesComeBackExactly) {
  std::vector<std::string> names = {"a\\u0060) DELETE n //", " é\"'\n\\", "{$r}:%s.x;/*",
                                    std::string(is_neo4j() ? 16'382 : 489, 'n')};
  if (is_neo4j()) names.emplace_back("`a``b`");
  for (const std::string& name : names) {
    const std::string other = name + "2";
    const std::string third = name + "3";
    const ElementType type{name, {{name}, {other}, {third}}, {PropertyId{0}}};
    schema = {{{type}}, {{type, part, part}}};
    target->check_names(schema);
    target->prepare(schema);
    const Properties first = {{other, integer(1)}};
    const Properties second = {{third, integer(2)}};
    const std::string ends = text("x") + text("y");
    apply({batch(create_vertices, part, {{text("x"), first}}),
           batch(merge_vertices, part, {{text("x"), first}, {text("y"), second}}),
           batch(merge_edges, uses, {{ends + integer(1), first}, {ends + null(), second}})});
    EXPECT_EQ(scan(part), (Elements{{text("x"), first}, {text("y"), second}}));
    EXPECT_EQ(scan(uses), (Elements{{ends + integer(1), first}, {ends + null(), second}}));
    // These names have not been through a statement's text.
    const std::string size = std::to_string(name.size() - (holds(name, "é") ? 1 : 0));
    EXPECT_EQ(cypher("MATCH (n)-[e]->() RETURN DISTINCT size(labels(n)[0]) = " + size +
                     " AND type(e) = labels(n)[0]"),
              "true");
    apply(remove_vertices, part, {{text("x")}, {text("y")}});
  }
}

TEST_P(ServerTest, SparseRowsOfAWideTypeKeepTheirProperties) {
  std::vector<Item> items = numbered(30);
  Elements expected;
  for (Item& item : items) {
    const std::string name = "p" + std::to_string(expected.size());
    schema.vertices[index_of(part)].properties.push_back({name});
    expected[item.key] = item.patch = {{name, item.key}};
  }
  target->prepare(schema);
  apply(create_vertices, part, items);
  EXPECT_EQ(scan(part), expected);
}

TEST_P(ServerTest, ScansTakeWhatOthersWrote) {
  cypher(is_neo4j()
             ? "CREATE (:Part {id: 1, a: point({x: 1, y: 2}), b: [duration('P1D')], c: "
               "time('10:00+02:00'), "
               "d: datetime('2026-01-08T06:00[Europe/Oslo]'), e: 0.0 / 0, f: date({year: 99999})})"
             : "CREATE (:Part {id: 1, a: point({latitude: 1, longitude: 2}), b: [duration('P1D'), "
               "[[1], vecf32([1])]], "
               "c: vecf32([1, 2]), d: date('2026-01-08'), e: 0.0 / 0, f: -1.0 / 0})");
  cypher(
      "MATCH (n:Part) CREATE (n)-[:USES]->(:Part {a: 1}), (n)-[:USES]->(:Other {id: 2}), (:Bin "
      "{size: 1})");
  cypher(is_neo4j() ? "CREATE (:Bin {day: date('2026-01-08'), size: 7})"
                    : "CREATE (:Bin {day: '2026-01-08', size: 7})");

  const Elements parts = scan(part);
  ASSERT_EQ(parts.size(), 1);
  const Properties& found = parts.at(integer(1));
  EXPECT_EQ(found.size(), 6);
  EXPECT_TRUE(holds(found.at("a"), "point("));
  EXPECT_EQ(found.at("d"), is_neo4j() ? moment("2026-01-08T05:00:00Z") : text("2026-01-08"));
  EXPECT_EQ(found.at(is_neo4j() ? "c" : "f"),
            is_neo4j() ? text("10:00:00+02:00") : real(-Reals::infinity()));
  EXPECT_EQ(scan(uses), Elements{});
  EXPECT_EQ(scan(bin), (Elements{{moment("2026-01-08") + real(7), {}}}));
}

TEST_P(ServerTest, ScansAreWholeAcrossPagesHubsAndServerLimits) {
  target->prepare(schema);
  const std::int64_t count = 9'000;
  std::vector<Item> links;
  Elements edges;
  for (std::int64_t number = 0; number < count; ++number) {
    for (const std::int64_t source : {std::int64_t{5}, number})
      edges[integer(source) + integer(number)];
    if (number < 3'000) edges[integer(4'100) + integer(number)];
  }
  for (const auto& edge : edges) links.push_back({edge.first});
  apply({batch(create_vertices, part, numbered(count)), batch(create_edges, uses, links)});
  if (!is_neo4j()) {
    redis({"GRAPH.CONFIG", "SET", "RESULTSET_SIZE", "700"});
    redis({"GRAPH.CONFIG", "SET", "TIMEOUT", "1"});
  }
  EXPECT_EQ(scan(part).size(), count);
  EXPECT_TRUE(scan(uses) == edges);
  if (is_neo4j()) return;

  // The limit drops to nothing while the scan runs.
  const auto cut_off = [&](const StoredElement&) {
    redis({"GRAPH.CONFIG", "SET", "RESULTSET_SIZE", "0"});
  };
  EXPECT_TRUE(
      holds(error_of([&] { target->scan(schema, part, cut_off); }).what(), "RESULTSET_SIZE"));
  EXPECT_TRUE(holds(error_of([&] { target->checkpoint(); }).what(), "RESULTSET_SIZE"));
}

TEST_P(ServerTest, AVisitorMayUseTheTargetOrThrow) {
  target->prepare(schema);
  apply(create_vertices, part, numbered(3));
  int visits = 0;
  target->scan(schema, part, [&](const StoredElement& element) {
    visits += target->find(schema, part, {element.key}).at(0).has_value() ? 1 : 0;
  });
  EXPECT_EQ(visits, 3);
  EXPECT_THROW(target->scan(schema, part, [](const StoredElement&) { throw std::range_error(""); }),
               std::range_error);
  EXPECT_EQ(target->checkpoint(), at);
}

void list_operators(const Value& plan, std::vector<std::string>& lines) {
  lines.push_back(neo4j::entry_of(plan, "operatorType").text + " " +
                  neo4j::entry_of(neo4j::entry_of(plan, "args"), "Details").text);
  for (const Value& child : neo4j::entry_of(plan, "children").items) list_operators(child, lines);
}

TEST_P(ServerTest, NoDataStatementScans) {
  // One key has a plain index already, which must serve as well.
  schema.vertices[index_of(bin)].name = "Crate";
  cypher("CREATE INDEX FOR (n:Crate) ON (n.day, n.size)");
  target->prepare(schema);
  const std::string crate = moment("2026-01-08") + real(1);
  apply({batch(create_vertices, part, numbered(2)), batch(create_vertices, bin, {{crate}}),
         batch(create_edges, uses, {{integer(0) + integer(1)}}),
         batch(create_edges, stored, {{integer(0) + crate + integer(1) + null()}})});

  const cypher::Statements statements(is_neo4j() ? neo4j::dialect : falkordb::dialect, schema);
  const auto move = is_neo4j() ? std::nullopt : std::optional(cypher::Move{at, at});
  // Only a statement that asks about all the edges of its vertex `n` may go through them.
  const auto check = [&](const cypher::Statement& statement, bool may_expand = false) {
    std::vector<std::string> lines;
    if (is_neo4j()) {
      neo4j::BoltConnection connection(address, address.endpoint);
      list_operators(
          neo4j::entry_of(connection.query({"EXPLAIN " + statement.text, statement.parameters}),
                          "plan"),
          lines);
    } else {
      const Value plan =
          redis({"GRAPH.EXPLAIN", address.database, statement.parameters + statement.text});
      for (const Value& line : plan.items) lines.push_back(line.text);
    }
    ASSERT_GT(lines.size(), 2) << statement.text;
    for (const std::string& line : lines) {
      // FalkorDB's lookups are called index scans, and the checkpoint's label has one node.
      const bool scans = holds(line, "Scan") && !holds(line, "Node By Index Scan") &&
                         !holds(line, "Label Scan | (c:_Reknit)");
      const bool walks_edges = holds(line, "Expand(All)") || holds(line, "Traverse");
      EXPECT_FALSE(scans || (walks_edges && !(may_expand && holds(line, "(n)-[e]-"))))
          << line << "\nin " << statement.text;
    }
  };

  check(statements.move_checkpoint({at, at}));
  check(cypher::Statements::read_checkpoint());
  const Properties patch = {{"a", integer(1)}};
  for (const std::string& key : {text("plain"), text(" padded")}) {
    for (const auto& [type, vertex] : {std::pair(part, key), std::pair(bin, key + real(1))}) {
      for (const Operation operation :
           {create_vertices, merge_vertices, remove_vertices, release_vertices}) {
        const Batch rows = batch(operation, type, {{vertex, patch}});
        check(statements.write(rows, rows.rows, move), operation == release_vertices);
      }
      const std::vector<Row> rows = {{vertex}};
      check(statements.find(type, std::vector{vertex}));
      check(statements.count_edges(type, rows), true);
      check(statements.trim_edges(type, rows, 10, move), true);
    }
    const std::string to_crate = key + key + real(1) + integer(1) + null();
    for (const auto& [type, edge] : {std::pair(uses, key + key), std::pair(stored, to_crate)}) {
      for (const Operation operation : {create_edges, merge_edges, remove_edges}) {
        const Batch rows = batch(operation, type, {{edge, patch}});
        check(statements.write(rows, rows.rows, move));
      }
    }
  }
}

}  // namespace
}  // namespace reknit::test
