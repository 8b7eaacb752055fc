#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <set>
#include <vector>

#include "manifest/manifests.h"

namespace reknit::testing {
namespace {

using Texts = std::vector<std::string>;

std::string outline(const EdgeEnd& end) {
  std::string text = end.type + (end.role.empty() ? "" : "@" + end.role);
  for (const std::string& word : end.match) text += "+" + word;
  for (const std::string& word : end.exclude) text += "!" + word;
  return text;
}

// As in "lines(Item) Order* Order-HAS-Item", where a star marks the record's own vertex.
std::string outline(const Level& level) {
  std::string text;
  for (const Level& child : level.children) {
    text += " " + (child.any_key ? "*" : child.key) + "(" + outline(child) + ")";
  }
  for (const VertexStep& step : level.vertices) text += " " + step.type + (step.is_own ? "*" : "");
  for (const EdgeStep& step : level.edges) {
    text += " " + outline(step.source) + "-" + step.relation + "-" + outline(step.target);
  }
  return text.erase(0, 1);
}

void expect_outlines(const std::vector<std::pair<Parts, std::string>>& cases) {
  for (const auto& [parts, expected] : cases) {
    EXPECT_EQ(outline(parse(parts).resources.back().root), expected) << parts.text();
  }
}

// As in "id:INT* total:untyped", where a star marks a key field.
std::string outline(const ElementType& type) {
  std::string text;
  for (const Property& property : type.properties) {
    text += " " + property.name + ":" + std::string(type_name(property.type));
    if (type.is_key(*type.find_property(property.name))) text += "*";
  }
  return text.erase(0, 1);
}

TEST(ManifestSchema, HasTypesAndKeys) {
  const Schema schema =
      parse({.vertices = "{name: Order, identity: [shop, id], orphans: keep, properties: "
                         "[{name: id, type: int}, {name: tags, type: LIST, item_type: Double}]}, "
                         "{name: Item, properties: [a, sync_hash, b], update_strategy: merge}",
             .edges = "{source: Order, target: Item, properties: [n], directed: false, "
                      "identities: [[source, target, day]]}, "
                      "{source: Item, target: Order, relation: IN, identities: [source, day]}"})
          .schema;
  EXPECT_EQ(outline(schema.vertices.at(0)), "id:INT* tags:LIST shop:untyped*");
  EXPECT_EQ(schema.vertices[0].key, (std::vector{PropertyId{2}, PropertyId{0}}));
  EXPECT_EQ(schema.vertices[0].properties[1].item_type, PropertyType::real);
  EXPECT_TRUE(schema.vertices[0].keeps_orphans);
  EXPECT_EQ(outline(schema.vertices.at(1)), "a:untyped* sync_hash:STRING b:untyped*");
  EXPECT_FALSE(schema.vertices[1].keeps_orphans);
  EXPECT_EQ(schema.describe(schema.edges.at(0)), "Order-[RELATED_TO]->Item");
  EXPECT_EQ(outline(schema.edges[0]), "n:untyped day:untyped*");
  EXPECT_EQ(outline(schema.edges.at(1)), "day:untyped*");
}

TEST(ManifestSchema, GainsTheRelationsAndPropertiesThatStepsName) {
  const ManifestDocument document =
      parse({.edges = "{source: Order, target: Item, identities: [day]}",
             .steps = "{vertex: Order}, {vertex: Item}, {from: Order, to: Item, properties: [a]}, "
                      "{from: Order, to: Item, relation: HAS, properties: [{name: b, type: INT}]}",
             .more_resources = "{name: b, apply: [{vertex: Order}, {vertex: Item}]}"});
  const Schema& schema = document.schema;
  ASSERT_EQ(schema.edges.size(), 2);
  EXPECT_EQ(outline(schema.edges[0]), "day:untyped* a:untyped");
  EXPECT_EQ(schema.describe(schema.edges[1]), "Order-[HAS]->Item");
  EXPECT_EQ(outline(schema.edges[1]), "day:untyped* b:INT");
  EXPECT_EQ(outline(document.resources.at(1).root), "Order Item Order-RELATED_TO-Item");
}

TEST(ManifestSchema, AcceptsIgnoredKeysAndEmptyValues) {
  const ManifestDocument document = parse_manifest(R"(
metadata: {owner: me}
graph_schema:
  metadata: {name: shop, version: 2, description: Orders}
  core_schema:
    vertex_config:
      force_types: {A: [INT]}
      vertices:
        - {name: A, identity: id, filters: [], blank: False, semantics: {iri: x}, fields: ~}
    edge_config:
      edges: [{source: A, target: A, type: direct, by: A}]
  db_profile:
    db_flavor: neo4j
    vertex_indexes: {}
    edge_specs: [{source: A, target: A, purpose: copy, indexes: [{fields: [id]}]}]
)",
                                                   "m.yaml");
  EXPECT_EQ(document.name, "shop");
  EXPECT_EQ(document.schema.edges.size(), 1);
  EXPECT_TRUE(document.resources.empty());
  EXPECT_TRUE(document.warnings.empty());
}

TEST(ManifestSteps, HaveManySpellings) {
  for (const std::string descend :
       {"{key: lines, apply: [{vertex: Item}]}", "{key: lines, pipeline: {vertex: Item}}",
        "{descend: {key: lines, apply: [{vertex: Item}]}}",
        "{type: descend, key: lines, apply: [{type: vertex, vertex: Item}]}"}) {
    for (const std::string edge :
         {"{from: Order, to: Item}", "{source: Order, target: Item, relation: HAS}",
          "{edge: {from: Order, to: Item}}", "{create_edge: {from: Order, to: Item}}",
          "{type: edge, from: Order, to: Item}", "{edge: {links: [{from: Order, to: Item}]}}"}) {
      Parts parts{.resource = "infer_edges: false"};
      parts.steps.append(", ").append(edge).append(", ").append(descend);
      expect_outlines({{parts, "lines(Item) Order Order-HAS-Item"}});
    }
  }
}

TEST(ManifestSteps, AreGatheredByLevel) {
  expect_outlines({
      {{.steps = "{key: a, apply: [{vertex: Item}]}, {key: b, apply: [{vertex: Item}]}, "
                 "{key: a, apply: [{vertex: Shop}]}"},
       "a(Item Shop) b(Item)"},
      {{.steps = "{apply: [{vertex: Item}, {any_key: true, apply: [{vertex: Shop}]}]}"},
       "*(Shop) Item"},
      {{.steps = "{key: a, apply: [{vertex: Order}, {vertex: Item, role: r}]}, "
                 "{from: Order, to: Item, match: a, match_target: r, exclude_source: r}"},
       "a(Order Item) Order+a!r-HAS-Item+r+a"},
      {{.steps = "{vertex: Order}, {any_key: true, apply: [{vertex: Item}]}, "
                 "{from: Order, to: Item, match_target: gifts}"},
       "*(Item) Order Order-HAS-Item+gifts"},
      {{.edges = "{source: Order, target: Item, relation: HAS}, "
                 "{source: Shop, target: Item, relation: SELLS}",
        .steps = "{vertex: Order, role: a}, {vertex: Shop, role: a}, {vertex: Item, role: a}, "
                 "{vertex: Item, role: b}, {source_role: a, target_type_field: b}"},
       "Order Shop Item Item Order@a-HAS-Item@b Shop@a-SELLS-Item@b Order-HAS-Item "
       "Shop-SELLS-Item"},
  });
}

TEST(ManifestSteps, KeepTheirOptions) {
  const Resource resource =
      parse({.edges = "{source: Order, target: Item, on_missing_endpoint: reject, identities: [o]}",
             .steps = "{vertex: Order, keep_fields: [id]}, {vertex: Item, from: {sku: a.0}, "
                      "extraction_scope: mapped_only, lookup_only: yes, role: r}, "
                      "{from: Order, to: Item}, "
                      "{from: Order, to: Item, pairing: all, on_missing_endpoint: create}",
             .resource = "order_by: at, sync: {owns: Order, edges: "
                         "[{source: Order, target: Item, owner_field: o}]}"})
          .resources.at(0);
  EXPECT_EQ(resource.ownership, Ownership::exclusive);
  EXPECT_EQ(resource.owns, "Order");
  EXPECT_EQ(resource.order_by, "at");
  EXPECT_EQ(resource.root.vertices.at(0).keep_fields, Texts{"id"});
  const VertexStep& item = resource.root.vertices.at(1);
  EXPECT_EQ(item.field_for("sku"), "a.0");
  EXPECT_TRUE(item.mapped_only && item.lookup_only);
  EXPECT_EQ(item.role, "r");
  const std::vector<EdgeStep>& edges = resource.root.edges;
  ASSERT_EQ(edges.size(), 2);
  EXPECT_EQ(edges[0].on_missing_endpoint, OnMissingEndpoint::reject);
  EXPECT_EQ(edges[1].on_missing_endpoint, OnMissingEndpoint::create);
  EXPECT_TRUE(!edges[0].pairs_all && edges[1].pairs_all);
  EXPECT_EQ(edges[1].owner_field, "o");
}

TEST(ManifestInference, AddsTheDeclaredEdgesThatNothingExcepts) {
  const auto with = [](const std::string& step, const std::string& resource) {
    return Parts{.edges =
                     "{source: Order, target: Item, relation: A}, "
                     "{source: Order, target: Item, relation: B}, "
                     "{source: Item, target: Order, relation: C}, "
                     "{source: Item, target: Shop, relation: D}",
                 .steps = "{vertex: Order}, {vertex: Item, lookup_only: true}, " + step,
                 .resource = resource};
  };
  const std::string step = "{from: Order, to: Item, relation: B}";
  expect_outlines({
      {with("", ""), "Order Item Order-A-Item Order-B-Item Item-C-Order"},
      {with("", "infer_edges: false"), "Order Item"},
      {with(step, ""), "Order Item Order-B-Item Item-C-Order"},
      {with("", "infer_edge_except: [{source: Order, target: Item}]"), "Order Item Item-C-Order"},
      {with("", "infer_edge_only: [{source: Order, target: Item, relation: A}]"),
       "Order Item Order-A-Item"},
      {with(step, "infer_edge_only: [{source: Order, target: Item}]"), "Order Item Order-B-Item"},
  });
}

TEST(ManifestInference, JoinsATypeToItselfOnlyIfARecordCanGiveTwo) {
  const std::string edge = "{source: Order, target: Order, relation: NEXT}";
  const Parts guess{.edges = edge, .steps = "{vertex: Order, from: {id: ids}}"};
  const Parts nested{.edges = edge, .steps = "{key: a, apply: [{vertex: Order}]}"};
  expect_outlines({
      {{.edges = edge, .steps = "{vertex: Order, from: {total: sum}}"}, "Order"},
      {{.edges = edge, .steps = "{vertex: Order}, {vertex: Order}"},
       "Order Order Order-NEXT-Order"},
      {nested, "a(Order) Order-NEXT-Order"},
      {guess, "Order Order-NEXT-Order"},
      {{.edges = edge,
        .steps = nested.steps,
        .resource = "sync: {owns: Order, edges: [{source: Order, target: Order}]}",
        .more_resources = "{name: b, apply: [" + guess.steps + "]}"},
       "Order"},
  });
  EXPECT_TRUE(parse(guess).against_sync.empty());
  EXPECT_EQ(parse(nested).against_sync.size(), 1);
}

TEST(ManifestOwnership, MarksTheRecordsOwnVertex) {
  const auto owns = [](const std::string& steps) {
    return Parts{.steps = steps, .resource = "sync: {owns: Order}"};
  };
  const auto keyed = [](const std::string& key) {
    return Parts{.edges = "",
                 .steps = "{vertex: Item}, {vertex: Order, from: {id: no}}",
                 .resource = "sync: {key: " + key + "}"};
  };
  const std::string remapped = "{vertex: Order, from: {id: no}}";
  const std::string mapped_only = "{vertex: Order, from: {id: id}, extraction_scope: mapped_only}";
  expect_outlines({
      {owns("{key: a, apply: [{vertex: Order}]}, {vertex: Order, role: r}"), "a(Order) Order*"},
      {owns("{vertex: Order, role: r}, " + mapped_only), "Order Order*"},
      {owns(mapped_only + ", " + remapped), "Order Order*"},
      {owns(remapped + ", {vertex: Order}"), "Order Order*"},
      {owns("{vertex: Order, lookup_only: true}, " + remapped), "Order Order*"},
      {owns(remapped + ", " + remapped), "Order* Order"},
      {keyed("[no]"), "Item Order*"},
      {keyed("sku"), "Item* Order"},
      {keyed("[no, sku]"), "Item Order"},
      {keyed("all"), "Item Order"},
  });
  EXPECT_EQ(parse(keyed("all")).resources.at(0).ownership, Ownership::by_content);
  EXPECT_EQ(parse(keyed("[all]")).resources.at(0).ownership, Ownership::by_key);
  EXPECT_EQ(parse(keyed("[no, sku]")).resources.at(0).key_fields, (Texts{"no", "sku"}));
}

const FileConnector& file_of(const Connector& connector) {
  return std::get<FileConnector>(connector.spec);
}

TEST(ManifestConnectors, KeepTheirOptions) {
  const auto connectors =
      parse({.resource = "encoding: ISO-8859-1",
             .more_resources = "{name: b, apply: []}",
             .connectors = R"({name: c, regex: '\.txt$', resource_name: b, format: CSV,
                 delimiter: '\t', quote: "'", escape: '\', decimal: ',', skip_rows: 2,
                 null_values: ['\N', NULL, ''], columns: [id, total]},
               {resource_name: orders, encoding: UTF-16, format: json, records_path: a.b}],
               resource_connector: [{resource: orders, connector: c})"})
          .connectors;
  ASSERT_EQ(connectors.size(), 2);
  EXPECT_EQ(file_of(connectors[0]).regex, R"(\.txt$)");
  EXPECT_EQ(connectors[0].resources, (Texts{"b", "orders"}));
  const FileOptions& options = file_of(connectors[0]).options;
  EXPECT_EQ(options.format, FileFormat::csv);
  EXPECT_EQ(options.encoding, "ISO-8859-1");
  EXPECT_EQ((std::string{*options.delimiter, options.quote, *options.escape, *options.decimal}),
            "\t'\\,");
  EXPECT_EQ(options.skip_rows, 2);
  EXPECT_EQ(options.null_values, (Texts{"\\N", "NULL", ""}));
  EXPECT_EQ(options.columns, (Texts{"id", "total"}));
  EXPECT_EQ(file_of(connectors[1]).options.encoding, "UTF-16");
  EXPECT_EQ(file_of(connectors[1]).options.records_path, "a.b");
  EXPECT_EQ(file_of(parse({.connectors = "{delimiter: tab}"}).connectors.at(0)).options.delimiter,
            '\t');
}

TEST(ManifestConnectors, StartAtTheManifestsFolder) {
  const std::vector<Texts> cases = {
      {"m.yaml", "~", "."},           {"./m.yaml", ".", "."},
      {"m.yaml", "./data/", "data"},  {"a/b/m.yaml", "../data", "a/data"},
      {"a/m.yaml", "~", "a"},         {"/a/m.yaml", "data", "/a/data"},
      {"a/m.yaml", "/data", "/data"},
  };
  for (const Texts& row : cases) {
    const std::string text = Parts{.connectors = "{sub_path: " + row[1] + "}"}.text();
    EXPECT_EQ(file_of(parse_manifest(text, row[0]).connectors.at(0)).folder, row[2])
        << row[0] << row[1];
  }
}

TEST(ManifestFingerprint, FollowsTheMappingAndNothingElse) {
  const std::string others = ", {name: Item, identity: sku}, {name: Shop, identity: shop}";
  const auto order = [&](const std::string& keys) {
    return "{name: Order, " + keys + "}" + others;
  };
  const Parts base{.vertices = order("properties: [a, b], identity: id"),
                   .steps = "{vertex: Order, from: {a: x, b: y}}, {vertex: Item}"};
  const auto with = [&](std::string Parts::* part, const std::string& text) {
    Parts changed = base;
    changed.*part = text;
    return parse(changed).resources.at(0).fingerprint;
  };
  const std::uint64_t original = parse(base).resources.at(0).fingerprint;
  for (const std::uint64_t same : {
           with(&Parts::vertices, order("identity: [id], properties: [b, sync_hash, id, a]")),
           with(&Parts::vertices, "{name: New, identity: n}, " + base.vertices),
           with(&Parts::edges, "{source: Shop, target: Item}, " + base.edges),
           with(&Parts::steps, "{from: {b: y, a: x}, vertex: Order}, # Why\n  {vertex: Item}"),
           with(&Parts::more_resources, "{name: b, apply: [{vertex: Shop}]}"),
           with(&Parts::connectors, "{resource_name: orders}"),
       }) {
    EXPECT_EQ(same, original);
  }
  const std::vector<std::uint64_t> different = {
      original,
      with(&Parts::vertices, order("properties: [a, b, c], identity: id")),
      with(&Parts::vertices, order("properties: [a, {name: b, type: INT}], identity: id")),
      with(&Parts::vertices, order("properties: [a, b], identity: [id, a]")),
      with(&Parts::edges, "{source: Order, target: Item, relation: HAD}"),
      with(&Parts::edges, "{source: Order, target: Item, relation: HAS, properties: [n]}"),
      with(&Parts::edges,
           "{source: Order, target: Item, relation: HAS, on_missing_endpoint: defer}"),
      with(&Parts::steps, "{vertex: Order, from: {a: y, b: x}}, {vertex: Item}"),
      with(&Parts::steps, "{vertex: Order, from: {a: x, b: y}}, {vertex: Item, lookup_only: true}"),
      with(&Parts::steps, "{vertex: Order, from: {a: x, b: y}}, {key: k, apply: {vertex: Item}}"),
      with(&Parts::steps, base.steps + ", {from: Order, to: Item, pairing: all}"),
      with(&Parts::resource, "order_by: a"),
      with(&Parts::resource, "sync: {owns: Order}"),
      with(&Parts::resource, "sync: {key: all}"),
      with(&Parts::resource, "sync: {key: [x]}"),
      with(&Parts::resource, "sync: {key: [y]}"),
  };
  EXPECT_EQ(std::set(different.begin(), different.end()).size(), different.size());
}

std::string with_line_breaks(const std::string& text, const std::string& line_break) {
  std::string changed;
  for (const char letter : text) changed += letter == '\n' ? line_break : std::string(1, letter);
  return changed;
}

TEST(ManifestText, MayHaveAnchorsAndAnyLineBreak) {
  const std::string text = R"(---
schema:
  metadata: {name: shop}
  graph:
    vertex_config:
      vertices:
        - &order {name: Order, properties: [total], identity: &key [id]}
        - <<: [{properties: [label]}, *order]
          name: Item
        - {name: Shop, identity: *key}
---
)";
  for (const std::string& saved :
       {text, "\xEF\xBB\xBF" + with_line_breaks(text, "\r\n"), with_line_breaks(text, "\r")}) {
    const Schema schema = parse_manifest(saved, "m.yaml").schema;
    EXPECT_EQ(schema.vertices.at(1).name, "Item");
    EXPECT_EQ(outline(schema.vertices[1]), "label:untyped id:untyped*");
    EXPECT_EQ(outline(schema.vertices.at(2)), "id:untyped*");
  }
}

TEST(ManifestText, MayBeJson) {
  const Schema schema = parse_manifest(R"({"schema":{"metadata":{"name":"shop"},"graph":
    {"vertex_config":{"vertices":[{"name":"\u00e9\ud83d\ude00\\ud83d\/","identity":["null"]}]}}}})",
                                       "m.json")
                            .schema;
  EXPECT_EQ(schema.vertices.at(0).name, "é😀\\ud83d/");
  EXPECT_EQ(outline(schema.vertices[0]), "null:untyped*");
}

std::string lift(const std::string& text) {
  const std::string path = ::testing::TempDir() + "reknit-lift-" + std::to_string(getpid());
  std::ofstream(path, std::ios::binary) << text;
  std::string lifted = lift_for_sync(path);
  std::remove(path.c_str());
  return lifted;
}

// A manifest in block style in which A is owned.
std::string owning_a(const std::string& vertices) {
  return "# Ours\nschema:\n  metadata: {name: shop}\n  graph:\n    vertex_config:\n"
         "      vertices:\n" +
         vertices + "\ningestion_model:\n  resources:\n  - name: a\n    sync: {owns: A}\n" +
         "    apply: [{vertex: A}]\n";
}

// In the text, what lifting must add is between « and ».
void expect_lift(const std::string& marked) {
  std::string before = marked;
  std::string after = marked;
  const std::size_t mark_size = std::string_view("«").size();
  while (after.find("«") != std::string::npos) {
    before.erase(before.find("«"), before.find("»") + mark_size - before.find("«"));
    after.erase(after.find("«"), mark_size);
    after.erase(after.find("»"), mark_size);
  }
  EXPECT_EQ(lift(before), after);
  EXPECT_EQ(lift(after), after);
  const ManifestDocument lifted = parse_manifest(after, "m.yaml");
  EXPECT_TRUE(lifted.against_sync.empty());
  EXPECT_EQ(lifted.resources.at(0).fingerprint,
            parse_manifest(before, "m.yaml").resources.at(0).fingerprint);
}

TEST(Lift, ChangesNothingButThePropertiesOfOwnedTypes) {
  for (const char* vertices : {
           R"(
      - {name: A, properties: [é, 'it''s]', "\"]", it's«, {name: sync_hash, type: STRING}»]}
      - {name: B, properties: [b]})",
           R"(
      - {name: A, identity: [a], properties: [«{name: sync_hash, type: STRING}»]})",
           R"(
      - {name: A, identity: [a]«, properties: [{name: sync_hash, type: STRING}]» }  # })",
           R"(
      - name: A
        properties: &unused [
          a,  # ]
          b,«
          {name: sync_hash, type: STRING},»
        ])",
           R"(
      - name: A
        properties:
        - a
        # Why

        - name: b
          type: INT  # Count«
        - {name: sync_hash, type: STRING}»
        # The key
        identity: [a])",
           R"(
      - name: A
        identity:
          - a«
        properties: [{name: sync_hash, type: STRING}]»

      - {name: B, properties: [b]})",
           R"(
      - name: A
        properties:« [{name: sync_hash, type: STRING}]»  # None yet
        identity: a)",
       }) {
    expect_lift(owning_a(vertices));
    expect_lift("\xEF\xBB\xBF" + with_line_breaks(owning_a(vertices), "\r\n"));
  }
}

TEST(Lift, KeepsJsonAsJson) {
  expect_lift(R"({"metadata": "\ud83d\ude00", "schema": {"metadata": {"name": "shop"}, "graph":
    {"vertex_config": {"vertices": [
      {"name": "B", "properties": ["b"«, {"name": "sync_hash", "type": "STRING"}»]},
      {"name": "A", "identity": ["a"]«, "properties": [{"name": "sync_hash", "type": "STRING"}]»}]}}},
    "ingestion_model": {"resources": [
      {"name": "a", "sync": {"owns": "A"}, "apply": [{"vertex": "A"}]},
      {"name": "b", "sync": {"owns": "B"}, "apply": [{"vertex": "B"}]}]}})");
}

TEST(Lift, LeavesATypeThatSharesAListAlone) {
  for (const char* vertices : {
           "      - {name: B, properties: &p [a, 'null']}\n      - {name: A, properties: *p}",
           "      - &a {name: A, properties: [a, 'null']}\n      - {<<: *a, name: B}",
       }) {
    const std::string lifted =
        lift(owning_a(vertices) + "bindings: {connectors: [{null_values: [NULL, '', '\\N']}]}");
    const ManifestDocument document = parse_manifest(lifted, "m.yaml");
    const Schema& schema = document.schema;
    EXPECT_EQ(outline(schema[*schema.find_vertex("A")]),
              "a:untyped* null:untyped* sync_hash:STRING");
    EXPECT_EQ(outline(schema[*schema.find_vertex("B")]), "a:untyped* null:untyped*");
    EXPECT_EQ(file_of(document.connectors.at(0)).options.null_values, (Texts{"NULL", "", "\\N"}));
    EXPECT_EQ(lift(lifted), lifted);
  }
}

}  // namespace
}  // namespace reknit::testing
