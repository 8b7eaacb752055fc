#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "core/limits.h"
#include "manifest/messages.h"

namespace reknit::testing {
namespace {

TEST(ManifestErrors, InTheSchema) {
  expect_errors({
      {order_with("§identiy: [id]"), "unknown key 'identiy' in a vertex type",
       "did you mean 'identity'?"},
      {order_with("§colour: red"), "unknown key 'colour' in a vertex type",
       "use 'name', 'properties', 'identity', "},
      {{.vertices = "{§nmae: Order, identity: id}, {name: Item, identity: sku}"},
       "unknown key 'nmae' in a vertex type",
       "did you mean 'name'?"},
      {{.vertices = "§{identity: id}"}, "a vertex type needs 'name'", "add 'name: ...'"},
      {{.vertices = "§Order"}, "a vertex type must be a mapping", "'name: ...'"},
      {{.vertices = "{name: §Order}", .edges = ""},
       "the vertex type 'Order' has no identity",
       "identity: [id]"},
      {{.vertices = "{name: Order, identity: a}, {name: §Order, identity: b}", .edges = ""},
       "the vertex type 'Order' is given twice",
       "line 2"},
      {order_with("properties: [a, §a]"), "the property 'a' is given twice", "keep one"},
      {order_with("properties: §a"), "'properties' must be a list", "[a, b]"},
      {order_with("properties: [{name: a, type: §STRNG}]"), "'type' cannot be 'STRNG'",
       "did you mean 'STRING'?"},
      {order_with("identity: id, properties: [§{name: a, type: LIST}]"), "a LIST needs 'item_type'",
       "item_type: STRING"},
      {order_with("properties: [{name: a, type: INT, item_type: §INT}]"),
       "only a LIST has 'item_type'", "type: LIST"},
      {order_with("identity: §a, properties: [{name: a, type: LIST, item_type: INT}]"),
       "the LIST 'a' cannot be part of a key", "single values"},
      {order_with("identity: [§[a]]"), "'identity' has a list where a name should be", "a name"},
      {order_with("identity: [§sync_hash]"), "'sync_hash' cannot be part of a key", "another name"},
      {order_with("properties: [id, {name: §sync_hash, type: INT}]"),
       "'sync_hash' cannot be anything but a STRING", "another name"},
      {order_with("identity: id, orphans: §drop"), "'orphans' cannot be 'drop'",
       "use 'keep' or 'delete'"},
      {{.edges = "{source: Order, target: §Itme}",
        .steps = "{vertex: Order}, {vertex: Item}, {from: Order, to: Item}"},
       "unknown vertex type 'Itme'",
       "did you mean 'Item'?"},
      {{.edges = "{source: Order, target: Item}, §{source: Order, target: Item}"},
       "the edge type 'Order-[RELATED_TO]->Item' is given twice",
       "line 3"},
      {{.edges = "{source: Order, target: Item, properties: [§sync_hash]}"},
       "'sync_hash' cannot be a property of an edge",
       "another name"},
      {{.edges = "{source: Order, target: Item, directed: §maybe}"},
       "'directed' must be true or false",
       "true or false"},
  });
  const std::string graph = ", graph: {vertex_config: {vertices: []}}}";
  expect_error("schema: {metadata: {name: §a/b}" + graph, "the manifest's name cannot have a slash",
               "file");
  expect_error("schema: {metadata: {name: §''}" + graph,
               "'name' has nothing where a name should be", "a name");
  expect_error("§ingestion_model: {resources: [{name: a, apply: [{vertex: A}]}]}",
               "the manifest needs 'schema'", "schema: ...");
  expect_error(
      "schema: {metadata: {name: a}, graph: {vertex_config: {identity_from_all_properties: no, "
      "vertices: [{name: §A, properties: [a]}]}}}",
      "the vertex type 'A' has no identity", "identity: [id]");
}

TEST(ManifestErrors, InSteps) {
  expect_errors({
      {{.steps = "{vertex: §Ordr}, {vertex: Item}, {from: Order, to: Item}",
        .resource = "sync: {owns: Order}"},
       "unknown vertex type 'Ordr'",
       "did you mean 'Order'?"},
      {{.steps = "{§vertx: Order}"}, "unknown key 'vertx' in a step", "did you mean 'vertex'?"},
      {{.steps = "§Order"},
       "this is not a vertex, edge, descend, router or transform step",
       "{vertex: A}"},
      {{.steps = "{type: §vertx}"}, "'type' cannot be 'vertx'", "did you mean 'vertex'?"},
      {{.steps = "{vertex: Order, from: {§totl: sum}}"},
       "Order has no property 'totl'",
       "did you mean 'total'?"},
      {{.steps = "{vertex: Order, from: {§amount: total}}"},
       "Order has no property 'amount'",
       "the property comes first: {total: amount}"},
      {{.steps = "{vertex: Order, from: {§sync_hash: h}}"},
       "'sync_hash' cannot be set from a record",
       "another name"},
      {{.steps = "{vertex: Order, from: §id}"}, "'from' must be a mapping", "{property: field}"},
      {{.steps = "§{key: lines}"}, "a descend step needs 'pipeline'", "add"},
      {{.steps = "{key: a, any_key: §true, apply: []}"},
       "a descend step has both 'key' and 'any_key'",
       "keep one"},
      {{.resource = "§apply: []"}, "'apply' repeats 'pipeline'", "keep one"},
      {both_and("§{source: Order}"), "an edge step needs 'target'", "add"},
      {both_and("§{from: Item, to: Order}"), "no edge from Item to Order is declared", "swap"},
      {both_and("{from: Order, to: Item, relation: §HSA}"),
       "no edge from Order to Item has the relation 'HSA'", "did you mean 'HAS'?"},
      {both_and("{edge: {from: Order, to: Item, §type: HAS}}"),
       "unknown key 'type' in an edge step", "'relation'"},
      {both_and("{source_role: §buyer, to: Item}"),
       "no vertex step at this level has the role 'buyer'", "add 'role'"},
      {both_and("{§relation: HAS, links: [{from: Order, to: Item}]}"),
       "'relation' cannot stand beside 'links'", "each link"},
      {{.edges = "{source: Order, target: Item, relation: A}, "
                 "{source: Order, target: Item, relation: B}",
        .steps = "{vertex: Order}, {vertex: Item}, §{from: Order, to: Item}"},
       "several relations lead from Order to Item",
       "set 'relation' to 'A' or 'B'"},
      {{.edges = "{source: Order, target: Item, relation: A, properties: [{name: n, type: INT}]}",
        .steps = "{vertex: Order}, {vertex: Item}, "
                 "{from: Order, to: Item, properties: [{name: §n, type: BOOL}]}"},
       "'n' of Order-[A]->Item has another type elsewhere",
       "once"},
      {{.resource = "infer_edge_except: [§{source: Order, target: Shop}]"},
       "no edge from Order to Shop is declared",
       "edge_config"},
      {{.more_resources = "{name: §orders, apply: []}"},
       "the resource 'orders' is given twice",
       "line 4"},
  });
}

TEST(ManifestErrors, InOwnership) {
  const std::string owns_has = "sync: {owns: Order, edges: [{source: Order, target: Item}]}";
  const std::string sold = "{source: Item, target: Shop, relation: AT, identities: [order]}";
  const std::string all = "{vertex: Order}, {vertex: Item}, {vertex: Shop}";
  expect_errors({
      {{.resource = "sync: §{}"}, "'sync' needs 'owns' or 'key'", "{key: all}"},
      {{.resource = "sync: {owns: Order, key: §id}"}, "'sync' has both 'owns' and 'key'", "one"},
      {{.resource = "sync: {key: id, edges: §[{source: Order, target: Item}]}"},
       "'edges' goes with 'owns', not with 'key'",
       "remove it"},
      {{.steps = "{vertex: Order, lookup_only: true}", .resource = "sync: {owns: §Order}"},
       "'orders' owns Order but does not write it",
       "without 'lookup_only'"},
      {{.steps = all,
        .resource = owns_has,
        .more_resources = "{name: b, sync: {owns: §Order}, apply: [" + all + "]}"},
       "Order is already owned by 'orders'",
       "sync: {key"},
      {{.steps = all, .resource = owns_has, .more_resources = "{name: §b, apply: [" + all + "]}"},
       "'b' infers Order-[HAS]->Item, which 'orders' owns",
       "add {source: Order, target: Item, relation: HAS} to 'infer_edge_except'"},
      {{.steps = all,
        .resource = owns_has,
        .more_resources = "{name: b, apply: [" + all + ", §{from: Order, to: Item}]}"},
       "'b' writes Order-[HAS]->Item, which 'orders' owns",
       "remove this step"},
      {{.edges = sold,
        .steps = all,
        .resource = "sync: {owns: Order, edges: [§{source: Item, target: Shop}]}"},
       "Item-[AT]->Shop does not touch Order, so it needs 'owner_field'",
       "'identities'"},
      {{.edges = sold,
        .steps = all,
        .resource = "sync: {owns: Order, edges: [{source: Item, target: Shop, owner_field: §o}]}"},
       "'o' is not part of the identity of Item-[AT]->Shop",
       "[[source, target, o]]"},
      {{.vertices = "{name: Order, identity: [a, b]}, {name: Item, identity: sku}, "
                    "{name: Shop, identity: shop}",
        .edges = sold,
        .steps = all,
        .resource =
            "sync: {owns: Order, edges: [{source: Item, target: Shop, owner_field: §order}]}"},
       "'owner_field' cannot hold the composite key of Order",
       "sync: {key"},
  });
}

TEST(ManifestErrors, InBindings) {
  expect_errors({
      {{.connectors = "{resource_name: §order}"}, "unknown resource 'order'", "'orders'?"},
      {{.connectors = "{regex: §'*.csv'}"},
       "'regex' is not a regular expression: no argument for repetition operator: *",
       "RE2"},
      {{.connectors = "{delimiter: §';;'}"}, "'delimiter' must be one ASCII character", "tab"},
      {{.connectors = "{delimiter: §'\"'}"},
       "the delimiter is also the quote or the escape",
       "own"},
      {{.connectors = "{decimal: §x}"}, "'decimal' must be a point or a comma", "','"},
      {{.connectors = "{skip_rows: §-1}"}, "'skip_rows' must be a whole number", "0 or more"},
      {{.connectors = "{format: json, delimiter: §;}"},
       "'delimiter' does not apply to the format 'json'",
       "remove it"},
      {{.connectors = "{name: a, regex: x}, §{name: b, regex: x}"},
       "this connector repeats the one on line 5",
       "resource_connector"},
      {{.connectors = "{name: a, regex: x}, {name: §a}"}, "the connector 'a' is given twice", "5"},
      {{.connectors = "{name: files}], resource_connector: [{resource: orders, connector: §file}"},
       "unknown connector 'file'",
       "did you mean 'files'?"},
      {{.resource = "encoding: UTF-16",
        .more_resources = "{name: b, apply: [], encoding: §latin1}",
        .connectors = "{name: c, resource_name: orders}], "
                      "resource_connector: [{resource: b, connector: c}"},
       "'orders' reads the same files in another encoding",
       "on their connector"},
  });
}

TEST(ManifestErrors, InApiAndKafkaConnectors) {
  const auto paged = [](const std::string& keys) -> Parts {
    return {.connectors = "{path: a, pagination: " + keys + "}"};
  };
  expect_errors({
      {{.connectors = "{path: §'https://h/a'}"},
       "'path' must be a path, not a URL",
       "--connection"},
      {{.connectors = "{path: §'/a/{id}'}"}, "nothing fills {id} in 'path'", "'parent'"},
      {{.connectors = "{path: a, method: §DELETE}"}, "'method' cannot be 'DELETE'", "'POST'"},
      {{.connectors = "{path: a, params: {id: §{id}}}"},
       "a parameter must be one value or a list of them",
       "'{id}'"},
      {{.connectors = R"({path: a, headers: {§A: "b\r\nC: d"}})"},
       "this cannot be sent as a header",
       "one line"},
      {{.connectors = "{path: a, timeout: §0}"}, "'timeout' must be a number of seconds", "0.001"},
      {{.connectors = "{path: a, retries: §101}"}, "'retries' is out of range", "0 to 100"},
      {{.connectors = "{path: a, retry_status_forcelist: [§5xx]}"},
       "this is not an HTTP status",
       "503"},
      {{.connectors = "{§pagination: {request: {}}}"}, "'pagination' is not supported", "'path'"},
      {paged("{request: {page_size: §0}}"), "'page_size' is out of range", "from 1"},
      {paged("§{request: {strategy: cursor}}"),
       "paging by cursor needs 'cursor_path' in 'response'", "auto_detect"},
      {paged("{response: {next_link_path: §a}}"), "'next_link_path' is for paging by links",
       "'strategy: link'"},
      {{.connectors = "{name: teams, path: a}, §{path: b, parent: {connector: team, fields: {}}}"},
       "unknown connector 'team'",
       "'teams'?"},
      {{.connectors = "{name: f}, §{path: b, parent: {connector: f, fields: {a: b}}}"},
       "the parent 'f' reads no API",
       "'path'"},
      {{.connectors = "§{name: c, path: b, parent: {connector: c, fields: {a: b}}}"},
       "the parents of 'c' form a circle, or are more than 16",
       "no 'parent'"},
      {{.connectors = "§{topics: [a]}"}, "a Kafka connector needs 'group_id'", "add"},
      {{.connectors = "{topics: §[], group_id: g}"}, "'topics' is empty", "at least one"},
      {{.connectors = "{topics: [§'^a.*'], group_id: g}"},
       "'^a.*' is not the name of a topic",
       "by its name"},
      {{.connectors = "{topics: a, group_id: g, value_encoding: §avro}"},
       "'value_encoding' cannot be 'avro'",
       "'json'"},
  });
}

TEST(ManifestErrors, NameWhatIsNotSupported) {
  expect_errors({
      {order_with("§fields: [id]"), "'fields' is not supported", "use 'properties'"},
      {order_with("properties: [{name: a, type: BOOL, scale: §2}]"), "only a decimal has 'scale'",
       "declare it FLOAT"},
      {order_with("identity: id, filters: [{field: id, §foo: __eq__, cmp_operator: IS_NULL}]"),
       "'foo' is not supported", "'cmp_operator'"},
      {{.steps = "{transform: {§map: {a: id}}}"}, "'map' is not supported", "'rename'"},
      {{.steps = "{call: {module: §mine, foo: f, input: a}}"},
       "the module 'mine' is not built in",
       "'builtins'"},
      {{.resource = "§merge_collections: [a]"}, "'merge_collections' is not supported", "remove"},
      {{.connectors = "{§rdf_class: c, endpoint_url: u}"}, "'rdf_class' is not supported", "CSV"},
      {{.connectors = "{regex: a, §time_filter: {column: c}}"},
       "'time_filter' is not supported",
       "'regex'"},
      {{.connectors = "{format: parquet, quote: §x}"},
       "'quote' does not apply to the format 'parquet'",
       "remove it"},
  });
}

TEST(ManifestErrors, InTheYaml) {
  const std::string valid = Parts().text();
  expect_error("§", "the manifest is empty", "schema:");
  expect_error("§[a]", "the manifest must be a mapping", "schema: ...");
  expect_error(valid + "§bindings: {}", "the key 'bindings' is given twice", "line 5");
  expect_error(valid + "---\n§a: b", "there is more text after the end of the manifest", "'---'");
  expect_error("{a: b}\n§, c", "there is more text after the end of the manifest", "'---'");
  expect_error(valid + "metadata: §!ENV a", "the tag '!ENV' is not supported", "write the value");
  expect_error("a: &a [§*a]", "this alias is inside its own anchor", "write the value");
  expect_error("a: {<<: §b}", "'<<' merges only mappings", "*anchor");
  expect_error("a: §caf\xE9", "this text is not UTF-8, or holds a NUL", "save the file as UTF-8");
  expect_error(R"(a: §"\N")", "this text is not UTF-8, or holds a NUL", "single quotes");

  const std::vector<std::pair<std::string, std::string>> hints = {
      {"a:\n\tb: c\n\t\td: e", "indent with spaces"},
      {R"(a: "\.csv")", "single quotes"},
      {"```yaml\na: b\n```", "remove the ``` lines"},
      {"a:\n  b:\xC2\xA0x\n  c: d", "no-break spaces"},
      {"a: [b", "brackets"},
      {"{\n\t// Why\n\t\"a\": 1}", "a comment starts with"},
  };
  for (const auto& [text, hint] : hints) {
    EXPECT_NE(errors_in(text).find("error: this is not valid YAML"), std::string::npos) << text;
    EXPECT_NE(errors_in(text).find(hint), std::string::npos) << errors_in(text);
  }
}

TEST(ManifestErrors, ComeTogetherInTheOrderOfTheFile) {
  EXPECT_EQ(errors_in("bindings: {connectors: [{resource_name: b}]}\n"
                      "ingestion_model: {resources: [{name: a, apply: [{vertex: Ordr}]}]}\n"
                      "schema:\n"
                      "  metadata: {name: shop}\n"
                      "  graph: {vertex_config: {vertices: [{name: Order, identiy: id}]}}\n"),
            "m.yaml:1:41: error: unknown resource 'b'\n"
            "  hint: did you mean 'a'?\n"
            "m.yaml:2:58: error: unknown vertex type 'Ordr'\n"
            "  hint: did you mean 'Order'?\n"
            "m.yaml:5:52: error: unknown key 'identiy' in a vertex type\n"
            "  hint: did you mean 'identity'?");
}

std::string repeat(const std::string& text, std::size_t count) {
  std::string repeated;
  while (count-- > 0) repeated += text;
  return repeated;
}

TEST(ManifestErrors, StateTheLimitThatWasPassed) {
  std::string bomb = "a0: &a0 [x, x]\n";
  std::string tower = bomb;
  for (std::size_t level = 1; level <= limits::manifest_depth; ++level) {
    const std::string start = "a" + std::to_string(level) + ": &a" + std::to_string(level) + " [";
    const std::string below = "*a" + std::to_string(level - 1) + ", ";
    bomb += start + repeat(below, 9) + "]\n";
    tower += start + below + "]\n";
  }
  const std::vector<std::pair<std::string, std::string>> cases = {
      {bomb, "more than 1000000 values"},
      {repeat("[", limits::manifest_nodes + 1), "more than 1000000 values"},
      {tower, "more than 128 levels of nesting"},
      {repeat("[", 5000), "more than 128 levels of nesting"},
      {std::string(limits::manifest_bytes + 1, '#'), "more than 16777216 bytes"},
      {"[&a " + std::string(20000, 'x') + repeat(", *a", 1000) + "]", "more than 16777216 bytes"},
      {Parts{.steps = repeat("{vertex: Order}, ", 4097)}.text(), "more than 4096 steps"},
      {Parts{.steps = repeat("x, ", 200)}.text(), "stopped after 100 mistakes"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_NE(errors_in(text).find(message), std::string::npos) << message;
  }
}

TEST(ManifestErrors, NameAFileThatCannotBeRead) {
  for (const std::string& path : {::testing::TempDir() + "no/such.yaml", ::testing::TempDir()}) {
    try {
      read_manifest(path);
      ADD_FAILURE() << path;
    } catch (const Error& error) {
      EXPECT_TRUE(
          std::string(error.what()).starts_with(path + ": error: cannot read the manifest"));
    }
  }
}

TEST(ManifestWarnings, PointAtWhatDoesNothing) {
  const std::vector<Case> cases = {
      {both_and("{from: Order, to: Item, on_missing_endpoint: §defer}"),
       "'on_missing_endpoint' never applies: each record declares both ends", "lookup_only"},
      {{.edges = "{source: Order, target: Item, on_missing_endpoint: §reject}",
        .steps = "{vertex: Order}, {vertex: Item}",
        .resource = "sync: {owns: Order}"},
       "'on_missing_endpoint' never applies: each record declares both ends",
       "lookup_only"},
      {{.steps = "{vertex: Order}, §{vertex: Order, role: old, from: {id: was, total: was_total}}",
        .resource = "sync: {owns: Order}"},
       "'total' is not written: only the record that owns this Order sets its properties",
       "only the key"},
      {{.resource = "sync: {owns: Order, edges: [§{source: Order, target: Item}]}"},
       "'orders' owns Order-[HAS]->Item but never writes it",
       "remove it"},
      {{.steps = "§{vertex: Order, keep_fields: [total]}"},
       "this step never reads 'id', which is in the key of Order",
       "'keep_fields'"},
      {{.steps = "{vertex: Order, keep_fields: [id, §sum]}"},
       "'sum' is not a property of Order, so it is not kept",
       "declare it"},
      {both_and("{from: Order, to: Item, match_target: §line}"),
       "no vertex step has the key or role 'line'", "did you mean 'lines'?"},
      {both_and("§{from: Order, to: Item, match: lines}"), "this step's filters leave no Order",
       "'match'"},
      {both_and("{key: lines, apply: [§{from: Order, to: Item}]}"),
       "no vertex step at or below this level gives Order", "move this step up"},
      {both_and("{from: Order, to: Item, vertex_weights: [{name: Item, fields: [§lable]}]}"),
       "Item has no property 'lable'", "'label'"},
      {both_and("{from: Order, to: Item, vertex_weights: [{name: §Shop}]}"),
       "no vertex step of this resource gives Shop", "{vertex: Shop}"},
      {both_and("{from: Order, to: Item, exclude_target: §gifts}"),
       "no vertex step has the key or role 'gifts'", "excludes nothing"},
      {{.edges = "{source: Order, target: Item, identities: [[a], §[b]]}"},
       "only the first of an edge's 'identities' counts",
       "in the first"},
      {{.connectors = "§{regex: a}"}, "this connector feeds no resource", "'resource_name'"},
  };
  for (const auto& [parts, message, hint] : cases) {
    const auto warnings = parse_manifest(unmarked(parts.text()), "m.yaml").warnings;
    ASSERT_EQ(warnings.size(), 1) << message;
    expect_only(warnings.front(), parts.text(), "warning", message, hint);
  }
}

TEST(ManifestWarnings, SpareARuleThatCanApply) {
  const std::string edge = "{source: Order, target: Item, on_missing_endpoint: defer}";
  const std::string both = "{vertex: Order}, {vertex: Item}";
  const std::vector<Parts> cases = {
      {.edges = edge, .steps = "{vertex: Order}, {vertex: Item, lookup_only: true}"},
      {.edges = edge,
       .steps = "{vertex: Order}, {vertex: Item, keep_fields: [sku]}",
       .resource = "sync: {owns: Order}"},
      {.edges = edge,
       .steps = both,
       .resource = "sync: {owns: Order}",
       .more_resources = "{name: items, sync: {owns: Item}, apply: [{vertex: Item}]}"},
      {.edges = edge,
       .steps = both,
       .more_resources = "{name: b, apply: [{vertex: Order, lookup_only: true}, {vertex: Item}]}"},
  };
  for (const Parts& parts : cases) EXPECT_TRUE(parse(parts).warnings.empty()) << parts.text();
}

TEST(ManifestObstacles, SayWhyARunIsRefused) {
  const auto expect = [](auto list, const Case& wanted) {
    const auto obstacles = parse_manifest(unmarked(wanted.parts.text()), "m.yaml").*list;
    ASSERT_EQ(obstacles.size(), 1) << wanted.message;
    EXPECT_EQ(obstacles.front().resource, "orders");
    expect_only(obstacles.front().message, wanted.parts.text(), "error", wanted.message,
                wanted.hint);
  };
  const auto sync = &ManifestDocument::against_sync;
  expect(sync, {{.resource = "sync: {owns: §Order}"},
                "'orders' owns Order, which has no 'sync_hash'",
                "reknit lift m.yaml --aspect sync -o FILE"});
  expect(sync, {both_and("§{from: Order, to: Item}"),
                "'orders' writes Order-[HAS]->Item, which no 'sync' block owns", "sync: {key"});
  Parts unlisted = both_and("§{from: Order, to: Item}", "sync: {owns: Order}");
  unlisted.vertices = order_with("properties: [id, sync_hash]").vertices;
  expect(sync, {unlisted, "'orders' writes Order-[HAS]->Item, which no 'sync' block owns",
                "add {source: Order, target: Item, relation: HAS} to the 'edges'"});
  expect(sync, {{.steps = "§{vertex: Item, from: {label: text}}"},
                "'orders' sets 'label' of Item, a type that it does not own",
                "sync: {key: [...]}"});
  expect(&ManifestDocument::against_load,
         {{.steps = "{vertex: Order}, §{vertex: Item, lookup_only: true}"},
          "'orders' looks up Item, which no resource writes",
          "reknit upsert"});
  EXPECT_EQ(parse({}).unfed.at(0).message,
            "m.yaml:4:38: error: no connector feeds 'orders'\n"
            "  hint: add a connector with 'resource_name: orders', or pass --input orders=FILE");
}

TEST(ManifestObstacles, AreNotRaisedWithoutCause) {
  const std::string both = "{vertex: Order}, {vertex: Item, from: {label: text}}";
  EXPECT_TRUE(parse({.steps = both, .resource = "sync: {key: [id]}"}).against_sync.empty());
  EXPECT_TRUE(parse({.connectors = "{resource_name: orders}"}).unfed.empty());

  Parts lookup{.steps = "{vertex: Order}, {vertex: Item, lookup_only: true}"};
  EXPECT_EQ(parse(lookup).external_types, std::vector<std::string>{"Item"});
  Parts written = lookup;
  written.more_resources = "{name: items, apply: [{vertex: Item}]}";
  EXPECT_TRUE(parse(written).against_load.empty());
  lookup.edges = "{source: Order, target: Item, on_missing_endpoint: create}";
  EXPECT_TRUE(parse(lookup).against_load.empty());
  EXPECT_TRUE(parse(lookup).external_types.empty());
}

}  // namespace
}  // namespace reknit::testing
