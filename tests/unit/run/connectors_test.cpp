#include <gtest/gtest.h>
#include <sqlite3.h>

#include <functional>
#include <set>

#include "manifest/manifests.h"
#include "reknit/graph.h"
#include "temporary_folder.h"

// Connectors, patches and connections, through the public API.
namespace reknit {
namespace {

using Texts = std::vector<std::string>;
using Pairs = std::vector<std::pair<std::string, std::string>>;

Manifest with(const std::string& connectors, const std::string& path = "m.yaml") {
  const testing::Parts parts{.resource = "sync: {key: [id]}",
                             .more_resources = "{name: more, apply: []}",
                             .connectors = connectors};
  return Manifest::parse(parts.text(), path);
}

Manifest with_table(const std::string& fields) {
  return with("{name: c, resource_name: orders, table: t, " + fields + "}");
}

// What follows the table in the query.
std::string where(const Manifest& manifest, const TimeRange& range = {}) {
  return manifest.build_query("c", range).substr(std::size(R"(SELECT * FROM "public"."t")") - 1);
}

std::string failure_of(const std::function<void()>& call, ErrorKind kind = ErrorKind::manifest) {
  try {
    call();
  } catch (const Error& error) {
    return error.kind() == kind ? error.what() : "an error of another kind";
  }
  return "no error";
}

void expect_in(const std::string& text, const std::string& part) {
  EXPECT_NE(text.find(part), std::string::npos) << text;
}

TEST(TimeFilters, BecomeConditions) {
  for (const auto& [fields, condition] : Pairs{
           {"", ""},
           {"cursor: true, overlap: 5min", ""},
           {"start: 2026-01-08", R"("a" >= '2026-01-08')"},
           {"start: '2026-01-08T06:00', start_inclusive: false", R"("a" > '2026-01-08 06:00:00')"},
           {"end: 2026-01-08 06:00:00.25", R"("a" < '2026-01-08 06:00:00.250000')"},
           {"end: 2026-01-08T01:00:00+02:00", R"("a" < '2026-01-07 23:00:00+00:00')"},
           {"start: 2026-01-08, end: 2026-01-09, end_inclusive: true",
            R"("a" >= '2026-01-08' AND "a" <= '2026-01-09')"},
           {"start: 2026-01-08, interval: 7D, start_inclusive: false, end_inclusive: true",
            R"("a" >= '2026-01-08' AND "a" < '2026-01-15')"},
           {"not_equals: \"it's\"", R"("a" != 'it''s')"},
           {"not_equals: 0", R"("a" != 0)"}}) {
    EXPECT_EQ(where(with_table("time_filter: {column: a, " + fields + "}")),
              condition.empty() ? "" : " WHERE " + condition);
  }
}

TEST(TimeFilters, TakeTheIntervalsOfPandas) {
  for (const auto& [interval, end] : Pairs{{"1W", "2024-03-06"},
                                           {"2 days", "2024-03-01"},
                                           {"24h", "2024-02-29"},
                                           {"8h", "2024-02-28 08:00:00"},
                                           {"90min", "2024-02-28 01:30:00"},
                                           {"1.5H", "2024-02-28 01:30:00"},
                                           {"5m", "2024-02-28 00:05:00"},
                                           {"1D2h30s", "2024-02-29 02:00:30"},
                                           {"1 days 06:00:00", "2024-02-29 06:00:00"},
                                           {"P1DT1M", "2024-02-29 00:01:00"},
                                           {"500ms", "2024-02-28 00:00:00.500000"}}) {
    EXPECT_EQ(where(with_table("time_filter: {column: a, start: 2024-02-28, interval: " + interval +
                               "}")),
              R"( WHERE "a" >= '2024-02-28' AND "a" < ')" + end + "'");
  }
}

TEST(TimeFilters, RefuseWhatMakesNoWindow) {
  const std::string start = "column: a, start: 2026-01-08, ";
  for (const auto& [fields, message] :
       Pairs{{"start: 2026-01-08", "'time_filter' needs 'column'"},
             {"column: a, start: 2026-02-30", "'start' must be a date"},
             {"column: a, end: 08/01/2026", "'end' must be a date"},
             {"column: a, interval: 7D", "'interval' needs 'start'"},
             {"column: a, overlap: 5min", "'overlap' needs 'cursor: true'"},
             {"column: a, end: 2026-01-08, not_equals: x", "cannot be used with 'end'"},
             {start + "end: 2026-01-09, interval: 7D", "'interval' cannot be used with 'end'"},
             {start + "not_equals: x", "'not_equals' cannot be used with 'start'"},
             {start + "interval: 1M", "months or years"},
             {start + "interval: 1Y", "months or years"},
             {start + "interval: 2 months", "months or years"},
             {start + "interval: P1M", "months or years"},
             {start + "interval: 7", "not a length of time"},
             {start + "interval: -7D", "not a length of time"},
             {start + "interval: 99999999999D", "not a length of time"},
             {start + "interval: 3000000D", "after the year 9999"},
             {start + "interval: 0s", "is zero"}}) {
    const std::string filter = "time_filter: {" + fields + "}";
    expect_in(failure_of([&] { with_table(filter); }), message);
  }
  expect_in(failure_of([] { with("{regex: a, time_filter: {column: a}}"); }), "is not supported");
}

TEST(TimeFilters, StandBesideFiltersAndTheRunsRange) {
  const TimeRange range{"2026-01-09", "2026-01-10T12:00:00", "b"};
  EXPECT_EQ(where(with_table("filters: [['>', 1, n]], time_filter: {column: a, start: 2026-01-08}"),
                  range),
            R"( WHERE "a" >= '2026-01-08' AND "n" > 1 AND "a" >= '2026-01-09' )"
            R"(AND "a" < '2026-01-10 12:00:00')");
  EXPECT_EQ(where(with_table(""), {.after = "2026-01-09", .column = "b"}),
            R"( WHERE "b" >= '2026-01-09')");
  EXPECT_EQ(where(with_table(""), {.after = "2026-01-09"}), "");
}

TEST(TableQueries, NameTheirJoins) {
  EXPECT_EQ(
      with_table("joins: [{table: u, alias: j, on_self: uid, on_other: id, select_fields: [n]}],"
                 "filters: [['>', 1, a], ['==', 2, j.n]]")
          .build_query("c"),
      R"(SELECT base.*, j."n" AS "j__n" FROM "public"."t" base LEFT JOIN "public"."u" j )"
      R"(ON base."uid" = j."id" WHERE base."a" > 1 AND j."n" = 2)");
}

TEST(TableQueries, RefuseWhatCannotBeWritten) {
  const std::string join = "{table: u, on_self: a, on_other: b}";
  const std::string twice = join + ", " + join;
  for (const auto& [fields, message] :
       Pairs{{"joins: [{table: u, on_self: a}]", "a join needs 'on_other'"},
             {"joins: [" + twice + "]", "two tables are called 'u'"},
             {"joins: [" + join + "], view: {}", "'joins' cannot be used with 'view'"},
             {"view: {select: [{from_join: u, column: a}]}", "unknown join 'u'"},
             {"view: {select: [{base: a, expr: b}]}", "must name one column or expression"},
             {"view: {kind: type_lookup, source: a, target: b}", "'view' needs 'identity'"},
             {"filters: [['==', [1, 2], a]]", "compares with a list or a mapping"},
             {"row_annotations: {a: 1}", "'row_annotations' is not supported"}}) {
    const std::string given = fields;
    expect_in(failure_of([&] { with_table(given); }), message);
  }
}

TEST(Connectors, TakeTheirTemplatesAndProxies) {
  const Manifest manifest = with(
      "{name: c, base: erp, table_name: t, filters: [['==', 2, b]]}, {name: d, base: erp}, "
      "{name: e, table: e}], conn_proxy: main, connector_connection: [{connector: d, conn_proxy: "
      "copy}], connector_templates: [{name: erp, table: u, schema: s, filters: [['==', 1, a]]}");
  EXPECT_EQ(manifest.build_query("c"), R"(SELECT * FROM "s"."t" WHERE "b" = 2)");
  EXPECT_EQ(manifest.build_query("d"), R"(SELECT * FROM "s"."u" WHERE "a" = 1)");
  EXPECT_EQ(manifest.find_connector("d")->proxy, "copy");
  EXPECT_EQ(manifest.find_connector("e")->proxy, "main");
  expect_in(failure_of([] { with("{base: er}], connector_templates: [{name: erp}"); }),
            "unknown template 'er'");
}

TEST(Connectors, HaveAHashOfAllButTheirNames) {
  const auto hash = [](const std::string& connector, const std::string& path = "m.yaml") {
    return with(connector, path).connectors().at(0).hash;
  };
  const std::string window = ", time_filter: {column: a, start: ";
  EXPECT_EQ(hash("{table: t" + window + "2026-01-08}}"),
            hash("{name: c, resource_name: more, schema: public, table_name: t" + window +
                 "'2026-01-08'}}"));
  EXPECT_EQ(hash("{sub_path: data}"), hash("{sub_path: data}", "elsewhere/m.yaml"));
  std::set<std::string> hashes;
  for (const std::string fields :
       {"", "conn_proxy: p", "schema: s", "select_columns: [a]", "filters: [['==', 1, a]]",
        "filters: [['==', '1', a]]", "time_filter: {column: a}",
        "time_filter: {column: a, cursor: true}", "view: {}",
        "joins: [{table: u, on_self: a, on_other: b}]"}) {
    EXPECT_TRUE(hashes.insert(hash("{table: t, " + fields + "}")).second) << fields;
  }
}

TEST(Patches, ReplaceWholeFieldsAndKeepTheRest) {
  Manifest manifest = with_table(
      "filters: [['==', 1, n]], time_filter: {column: a, start: 2026-01-01, end: 2026-01-02}");
  const Manifest copy = manifest;
  manifest.patch("{connector: c}");
  EXPECT_FALSE(manifest.find_connector("c")->is_patched);
  EXPECT_EQ(manifest.find_connector("c")->hash, copy.find_connector("c")->hash);

  manifest.patch("{connector: c, time_filter: {column: b, start: 2026-01-08}}");
  EXPECT_EQ(where(manifest), R"( WHERE "b" >= '2026-01-08' AND "n" = 1)");
  manifest.patch(R"([{connector: c, filters: [['==', 2, m]]}, {connector: c, time_filter: null},
                     {connector: c, table_name: u}])");
  EXPECT_EQ(manifest.build_query("c"), R"(SELECT * FROM "public"."u" WHERE "m" = 2)");
  EXPECT_EQ(manifest.connectors_for("orders").at(0).name, "c");
  expect_in(where(copy), "2026-01-02");
}

TEST(Patches, GiveEachKindANewHashForEachField) {
  const std::vector<std::pair<std::string, Texts>> kinds = {
      {"regex: a",
       {"regex: b", "sub_path: b", "format: csv", "encoding: latin1", "null_values: [NA]",
        "decimal: ','", "records_path: b", "delimiter: ';'", "quote: x", "escape: x",
        "columns: [b]", "skip_rows: 1"}},
      {"path: /a",
       {"path: /b", "method: POST", "params: {b: 1}", "headers: {B: c}", "timeout: 1",
        "verify: false", "retries: 1", "retry_backoff_factor: 1", "retry_status_forcelist: [429]",
        "row_annotations: {b: 1}", "pagination: {request: {strategy: page}}"}},
      {"topics: [a], group_id: a",
       {"topics: [b]", "group_id: b", "auto_offset_reset: latest", "idle_ms: 1", "max_wait_ms: 1",
        "poll_timeout_ms: 1", "include_headers: true", "row_annotations: {b: 1}"}}};
  for (const auto& [connector, fields] : kinds) {
    const Manifest original = with("{name: c, resource_name: orders, " + connector + "}");
    std::set<std::string> hashes = {original.connectors().at(0).hash};
    for (const std::string& field : fields) {
      Manifest manifest = original;
      manifest.patch("{connector: c, " + field + "}");
      EXPECT_TRUE(hashes.insert(manifest.connectors_for("orders").at(0).hash).second) << field;
    }
    Manifest manifest = original;
    expect_in(failure_of([&] { manifest.patch("{connector: c, table: t}"); }), "unknown key");
    EXPECT_EQ(manifest.connectors().at(0).hash, original.connectors().at(0).hash);
  }
}

TEST(Patches, ThatFailLeaveTheOldConnector) {
  Manifest manifest = with("{name: c, table: t}, {name: d, table: u}");
  for (const auto& [patch, message] :
       Pairs{{"{connector: c, time_filer: {column: a}}", "did you mean 'time_filter'?"},
             {"{connector: c, time_filter: {start: 2026-01-08}}", "needs 'column'"},
             {"{connector: c, regex: a}", "unknown key 'regex' in a table connector"},
             {"{connector: c, table: null}", "needs 'table_name'"},
             {"{connector: c, table: u}", "would repeat the connector 'd'"},
             {"{connector: c, name: d}", "another connector is named 'd'"},
             {"[{connector: c, table: v}, {connector: x}]", "unknown connector 'x'"}}) {
    const std::string text = patch;
    expect_in(failure_of([&] { manifest.patch(text); }), message);
    EXPECT_EQ(manifest.build_query("c"), R"(SELECT * FROM "public"."t")");
  }
}

TEST(Patches, MoveThePairingsToTheNewHash) {
  Manifest manifest = with(
      "{name: c, table: t, resource_name: orders}], resource_connector: [{resource: more, "
      "connector: c}], connector_connection: [{connector: c, conn_proxy: erp}");
  const std::string old_hash = manifest.find_connector("c")->hash;
  manifest.patch("{connector: '" + old_hash + "', schema: s}");
  EXPECT_FALSE(manifest.find_connector(old_hash));
  expect_in(failure_of([&] { manifest.build_query(old_hash); }), "has no connector");
  const ConnectorInfo patched = manifest.connectors_for("more").at(0);
  EXPECT_EQ(manifest.find_connector(patched.hash)->resources, (Texts{"orders", "more"}));
  EXPECT_EQ(patched.proxy, "erp");

  manifest.replace_connector(patched.hash, "{table: u}");
  EXPECT_EQ(manifest.build_query("c"), R"(SELECT * FROM "public"."u")");
  manifest.replace_connector("c", "{name: d, regex: a}");
  const ConnectorInfo replaced = manifest.connectors().at(0);
  EXPECT_EQ((Texts{replaced.name, replaced.kind, replaced.proxy}), (Texts{"d", "file", "erp"}));
  EXPECT_EQ(replaced.resources, (Texts{"orders", "more"}));
  expect_in(failure_of([&] { manifest.replace_connector("c", "{table: t}"); }),
            "unknown connector");
}

TEST(Connections, ThatWereBoundBeforeAPatchDoNotServeIt) {
  const TemporaryFolder folder;
  const std::string source = folder.path + "/source.db";
  sqlite3* file = nullptr;
  sqlite3_open(source.c_str(), &file);
  sqlite3_exec(file, "CREATE TABLE t (id, total); INSERT INTO t VALUES (1, 5), (2, 6)", nullptr,
               nullptr, nullptr);
  sqlite3_close(file);

  Manifest manifest = with("{name: c, table: t, resource_name: orders}", folder.path + "/m.yaml");
  RunOptions run{.resources = {"orders"}};
  run.connections.add("erp", {"sqlite:" + source});
  run.connections.bind(manifest, "erp");
  const auto load = [&] { return Graph(manifest, {.target = "sqlite:" + source + "2"}).run(run); };
  EXPECT_EQ(load().vertices.created, 2);

  manifest.patch("{connector: c, filters: [['==', 1, id]]}");
  expect_in(failure_of(load), "the connector 'c' was not there as it is now");

  run.strict_registry = false;
  const Report skipped = load();
  EXPECT_EQ(skipped.records.read() + skipped.vertices.deleted, 0);
  expect_in(skipped.warnings.at(0), "is skipped");
  expect_in(skipped.warnings.at(1), "kept the owners of 'orders' that were not seen");

  run.connections.bind(manifest, "erp");
  EXPECT_EQ(load().records.read(), 1);
}

// These have no address at all, so the error shows that the binding is checked first.
TEST(Connections, ThatWereBoundBeforeAPatchServeNoApiOrTopic) {
  const TemporaryFolder folder;
  for (const auto& [connector, patch] :
       Pairs{{"path: /a", "path: /b"}, {"topics: [a], group_id: a", "topics: [b]"}}) {
    Manifest manifest =
        with("{name: c, resource_name: orders, " + connector + "}", folder.path + "/m.yaml");
    RunOptions run{.resources = {"orders"}};
    run.connections.bind(manifest);
    manifest.patch("{connector: c, " + patch + "}");
    const Options options{.target = "sqlite:" + folder.path + "/graph.db"};
    const auto load = [&] { return Graph(manifest, options).run(run); };
    expect_in(failure_of(load), "the connector 'c' was not there as it is now");
    run.strict_registry = false;
    expect_in(load().warnings.at(0), "is skipped");
  }
}

}  // namespace
}  // namespace reknit
