#include "manifest/rgmapping/rgmapping.h"

#include <gtest/gtest.h>

#include "manifest/manifests.h"
#include "thrown.h"

namespace reknit {
namespace {

using enum PropertyType;
using testing::errors_in;

// Each type with its properties. A star marks those of its identity.
std::string types_of(const ManifestDocument& document) {
  std::string text;
  const auto add = [&](const std::string& name, const ElementType& type) {
    text += (text.empty() ? "" : "; ") + name;
    for (const Property& property : type.properties) {
      text += (type.is_key(*type.find_property(property.name)) ? " *" : " ") + property.name;
      if (property.type != untyped) text += ":" + std::string(type_name(property.type));
    }
  };
  for (const VertexType& type : document.schema.vertices) add(type.name, type);
  for (const EdgeType& type : document.schema.edges) add(document.schema.describe(type), type);
  return text;
}

// The vertex tables are on line 2, and the edge tables on line 3.
std::string statement(const std::string& vertices, const std::string& edges = {}) {
  return "CREATE PROPERTY GRAPH g VERTEX TABLES (\n" + vertices +
         (edges.empty() ? ")" : ") EDGE TABLES (\n" + edges + ")");
}

ManifestDocument people_who_pay() {
  return parse_manifest(
      statement("p KEY (id) NO PROPERTIES",
                "pays SOURCE KEY (a) REFERENCES p DESTINATION KEY (b) REFERENCES p PROPERTIES (n)"),
      "m.sql");
}

void learn(ManifestDocument& document, const std::map<std::string, TableFacts>& facts) {
  settle(document, document.rgmapping->choices, facts);
}

TEST(RgMappings, ReadTheSameFromSqlYamlAndJson) {
  const char* json = R"({"graph": "g", "vertexMappings": {"vertex_types": [
      {"type_name": "P", "dataSourceName": "t", "idFieldName": ["a", "B"], "mappings": [
        {"property": "x", "dataField": {"name": "b"}}]}]}})";
  for (const char* text :
       {json,
        "--- !!gart.pgql.GSchema\ngraph: g\nvertexMappings: {vertex_types: [{type_name: P,\n"
        "  dataSourceName: t, idFieldName: [a, b], mappings: [{property: x, dataField: {name: "
        "b}}]}]}",
        "CREATE PROPERTY GRAPH g VERTEX TABLES (t KEY (a, b) LABEL P PROPERTIES (b AS x))",
        "\xEF\xBB\xBF/* it's */ create -- a ; comment\r\nor replace property graph s.\"g\"\r\n"
        "node\u00a0tables ([t] as P key (`a`, \"B\") default label properties (t.b as \"x\"),);",
        "USE d; DROP PROPERTY GRAPH g; CREATE TABLE t (a TEXT DEFAULT ';''', b INT[]);\n"
        "CREATE FUNCTION f() AS $$ ; CREATE PROPERTY $$; CREATE PROPERTY GRAPH IF NOT EXISTS g\n"
        "VERTEX TABLES (t KEY (a, b) PROPERTIES (b AS x) LABEL P) OPTIONS (a (b)); # end"}) {
    const ManifestDocument document = parse_manifest(text, "m.yaml");
    EXPECT_EQ(document.name + ": " + types_of(document), "g: P *x:STRING *a:STRING") << text;
    EXPECT_EQ(document.resources.at(0).name, "t");
  }
}

TEST(RgMappings, PairAnEndsColumnsWithThoseThatTheyReferTo) {
  const ManifestDocument document = parse_manifest(
      statement("p KEY (a, b) NO PROPERTIES",
                "e SOURCE KEY (y, x) REFERENCES P (B, a) DESTINATION KEY (v, w) REFERENCES p"),
      "m.sql");
  const std::vector<VertexStep>& ends = document.resources.at(1).root.vertices;
  EXPECT_EQ(ends.at(0).from, (NamePairs{{"a", "x"}, {"b", "y"}}));
  EXPECT_EQ(ends.at(1).from, (NamePairs{{"a", "v"}, {"b", "w"}}));
}

TEST(RgMappings, TellEdgesApartByWhatTellsRowsApart) {
  for (const auto& [key, edge] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"A", "b"}, " n:FLOAT"},
           {{"a"}, " n:FLOAT"},
           {{"a", "b", "N"}, " *n:FLOAT"},
           {{"id"}, " n:FLOAT *id:STRING"},
           {{}, " *n:FLOAT"}}) {
    ManifestDocument document = people_who_pay();
    learn(document, {{"pays", {key, {{"a", integer}, {"N", real}}}}});
    EXPECT_EQ(types_of(document), "p *id:INT; p-[pays]->p" + edge);
    EXPECT_EQ(document.resources[1].key_fields.size(), key.size());
  }
}

TEST(RgMappings, LetNoKeyOfSeveralOwnARow) {
  ManifestDocument document = parse_manifest(
      statement("t AS city KEY (c) NO PROPERTIES, t KEY (n) NO PROPERTIES"), "m.sql");
  EXPECT_EQ(document.resources.at(0).ownership, Ownership::by_content);
  learn(document, {{"t", {{"n"}}}});
  EXPECT_EQ(document.resources.at(0).key_fields, std::vector<std::string>{"n"});
}

TEST(RgMappings, KeepWhatWasSettledFirst) {
  ManifestDocument document = people_who_pay();
  const Connector* connector = &document.connectors.front();
  learn(document, {{"pays", {}}});
  EXPECT_EQ(document.rgmapping->unsettled_resources, std::set<std::string>{"p"});
  EXPECT_TRUE(document.rgmapping->provisional_types.empty());
  learn(document, {{"p", {{"id"}, {{"id", integer}}}}, {"pays", {{"a", "b"}, {{"n", real}}}}});
  EXPECT_EQ(types_of(document), "p *id:STRING; p-[pays]->p *n:STRING");
  EXPECT_TRUE(document.rgmapping->unsettled_resources.empty());
  EXPECT_EQ(connector, &document.connectors.front());
}

TEST(RgMappings, StayAsTheyAreIfFactsFallShort) {
  ManifestDocument document = parse_manifest(statement("t KEY (id)"), "m.sql");
  const Error error = error_of([&] { learn(document, {{"t", {}}}); });
  EXPECT_TRUE(holds(error.what(), "m.sql:2:1: error: t takes all columns")) << error.what();
  EXPECT_TRUE(document.rgmapping->choices.empty());
}

TEST(RgMappings, HaveTheirMistakesReportedInPlace) {
  const std::string from_p = "e SOURCE KEY (a) REFERENCES p DESTINATION ";
  const std::string yaml =
      "graph: g\nvertexMappings: {vertex_types: [\n"
      "{type_name: Post, dataSourceName: t, idFieldName: id}]}\nedgeMappings: {edge_types: [{\n"
      "type_pair: {edge: e, source_vertex: post, destination_vertex: Post},\n"
      "dataSorceName: t, sourceVertexMappings: [{dataField: {}}],\n"
      "destinationVertexMappings: [{dataField: {name: id}}]}]}";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {yaml, "5:37: error: unknown vertex type 'post'\n  hint: did you mean 'Post'?"},
           {yaml, "6:1: error: unknown key 'dataSorceName' in an entry of 'edge_types'"},
           {yaml, "6:54: error: 'dataField' needs 'name'"},
           {"loadingConfig: {}", "1:1: error: an RGMapping needs 'vertexMappings'"},
           {statement("p KEY id"), "2:7: error: expected '(', and found 'id'"},
           {statement("p PROPERTIES (a + 1 AS b)"), "found '+'\n  hint: a property is a column"},
           {statement("p LABEL a LABEL b"), "2:11: error: a second label is not supported"},
           {statement("p, P"), "2:4: error: the vertex table 'P' is given twice"},
           {statement("p LABEL x, q LABEL x"), "2:20: error: the vertex type 'x' is given twice"},
           {statement("p KEY (a, A)"), "2:11: error: the column 'a' is given twice"},
           {statement("p PROPERTIES (a, b AS a)"), "2:23: error: the property 'a' is given twice"},
           {statement("a.p, b.p AS q"), "2:8: error: the table 'p' on line 2 is in another schema"},
           {statement("\"p"), "2:1: error: this quote is never closed"},
           {statement("p /* q"), "2:3: error: this comment never ends"},
           {statement("p\xff"), "1:1: error: this text is not UTF-8"},
           {statement("p") + " x", "2:4: error: expected the end of the statement"},
           {statement("p") + ";\n" + statement("q"), "3:1: error: this is a second CREATE"},
           {statement("p", from_p + "p"), "3:31: error: this end does not name its columns"},
           {statement("p", from_p + "KEY (b) REFERENCES q"), "3:62: error: unknown vertex table"},
           {statement("p", from_p + "KEY (b, c) REFERENCES p"), "3:31: error: these columns are"},
           {statement("p KEY (id)", from_p + "KEY (b, c) REFERENCES p"),
            "3:31: error: this end has 2 columns, and refers to 1 of p"},
           {statement("p KEY (id)", from_p + "KEY (b) REFERENCES p (mail)"),
            "3:65: error: these columns are not the key of p"}}) {
    EXPECT_TRUE(holds(errors_in(text), message)) << errors_in(text) << "\nlacks " << message;
  }
}

}  // namespace
}  // namespace reknit
