#include <set>

#include "manifest/messages.h"

namespace reknit::testing {
namespace {

Parts property(const std::string& keys) {
  return order_with("identity: id, properties: [{name: a, " + keys + "}]");
}

Parts filter(const std::string& text) {
  return order_with("identity: id, filters: [" + text + "]");
}

Parts step(const std::string& text) {
  return {.steps = "{vertex: Order}, " + text};
}

Parts call(const std::string& keys) {
  return step("{call: {module: graflo.util.transform, " + keys + "}}");
}

Parts with_template(const std::string& edge_keys) {
  Parts parts = both_and("{from: Order, to: Item, " + edge_keys + "}");
  parts.edges = "{source: Order, target: Item}";
  return parts;
}

std::string with_profile(const std::string& keys) {
  std::string text = Parts().text();
  return text.insert(text.find("graph: {"), "db_profile: {" + keys + "}, ");
}

TEST(LanguageErrors, InRules) {
  expect_errors({
      {property("min: §0"), "'min' needs a type that has an order", "INT"},
      {property("type: INT, max: §many"), "'max' has a value that is no INT", "number"},
      {property("type: INT, min: §2, max: 1"), "'min' is above 'max'", "swap"},
      {property("enum: [§[a]]"), "'enum' takes plain values", "text"},
      {property("pattern: §'(a'"), "'pattern' is not a regular expression: missing ): (a", "RE2"},
      {property("format: §'%Y'"), "only a DATETIME has 'format'", "'pattern'"},
      {property("type: DATETIME, format: §dd/mm"), "'format' cannot be 'dd/mm': it has no year",
       "%d/%m/%Y"},
      {property("merge: §union"), "only a LIST has 'merge: union'", "item_type"},
      {property("§requird: true"), "unknown key 'requird' in a property", "'required'"},
  });
}

TEST(LanguageErrors, InKeysAndFilters) {
  expect_errors({
      {order_with("assigned: true, blank: §true"), "a vertex type has both 'assigned' and 'blank'",
       "keep one"},
      {order_with("blank: true, identity: [a, §b]"),
       "'blank' makes one value, so 'identity' can have one field", "remove"},
      {order_with("hash_identity_properties: [§id]"), "'id' holds the hash, so it cannot be hashed",
       "'from'"},
      {order_with("identity_funnel: {branches: §[]}"), "'identity_funnel' has no branches",
       "fields"},
      {filter("[§'=', 1, id]"), "unknown operator '='", "'=='"},
      {filter("§['==', id]"), "this filter has the wrong items", "[operator, value, field]"},
      {filter("{field: §id, cmp_operator: '>'}"), "the filter on 'id' needs a value", "IS_NULL"},
      {filter("{if_then: §[['==', 1, id]]}"), "'if_then' takes two filters", "condition"},
  });
}

TEST(LanguageErrors, InTransforms) {
  expect_errors({
      {call("foo: §try_itn, input: a"),
       "'graflo.util.transform' has no built-in function 'try_itn'", "did you mean 'try_int'?"},
      {call("foo: round_str, input: a, params: {§digits: 1}"),
       "'round_str' has no parameter 'digits'", "'ndigits'"},
      {call("foo: §tagged_key, input: a"), "'tagged_key' needs the parameter 'tag'", "params"},
      {call("foo: try_int, input: §[a, b]"), "'try_int' takes 1 input, not 2", "strategy: each"},
      {call("foo: try_int, input: [a, b], strategy: each, output: §c"),
       "there is not one output for each of the 2 calls", "one for each"},
      {call("foo: try_int, target: keys, input: §a"), "'input' cannot stand beside 'target: keys'",
       "remove"},
      {step("{call: §{module: builtins, foo: int}}"), "a call needs 'input'", "fields"},
      {step("{call: {use: §tidy}}"), "unknown transform 'tidy'", "declare it"},
      {step("{rename: §[a, b]}"), "'rename' must be a mapping", "{a: b}"},
      {step("§{rename: {a: b}, call: {use: t}}"), "a transform has either 'rename' or 'call'",
       "one step"},
  });
}

TEST(LanguageErrors, InRoutersAndEdges) {
  expect_errors({
      {step("{type_field: k, vertex_types: [Order, §Itme]}"), "unknown vertex type 'Itme'",
       "'Item'"},
      {step("{type_field: k, from: {§colour: c}}"),
       "no type of this router has the property 'colour'", "'label'"},
      {step("§{type_field: k, type_map_only: true}"), "this router can give no vertex type",
       "'type_map'"},
      {with_template("relation_map: §{a: b}"), "'relation_map' has nothing to map",
       "'relation_field'"},
      {with_template("emit_inverse: §true"), "this step's relation has no inverse", "'inverses'"},
      {both_and("{from: Order, to: Item, relation_field: k, relation_map: {h: §HAD}, "
                "relation_map_only: true}"),
       "no edge from Order to Item has the relation 'HAD'", "'HAS'"},
  });
}

TEST(LanguageErrors, InTheProfile) {
  expect_error(with_profile("vertex_storage_names: {§Ordr: o}"), "unknown vertex type 'Ordr'",
               "'Order'");
  expect_error(with_profile("vertex_indexes: {Order: [{fields: [§totl]}]}"),
               "unknown property 'totl'", "'total'");
  expect_error(with_profile("vertex_property_names: {Order: {total: §id}}"),
               "two properties of one type would be stored as 'id'", "own name");
  expect_error(with_profile("edge_specs: [{source: Order, target: Item, relation: §HAD}]"),
               "no edge from Order to Item has the relation 'HAD'", "'HAS'");
  EXPECT_EQ(parse_manifest(with_profile("target_namespace: sales"), "m.yaml").target_namespace,
            "sales");
}

TEST(ManifestFingerprint, FollowsEachKeyThatChangesARecordsMeaning) {
  const std::vector<Parts> manifests = {
      {},
      property("type: INT"),
      property("type: INT, min: 1"),
      property("type: INT, max: 1"),
      property("type: INT, enum: [1]"),
      property("type: INT, pattern: '1'"),
      property("type: INT, required: true"),
      property("type: LIST, item_type: INT"),
      property("type: LIST, item_type: INT, merge: union"),
      order_with("blank: true"),
      order_with("assigned: true"),
      filter("['==', 1, id]"),
      filter("['==', '1', id]"),
      filter("['!=', 1, id]"),
      step("{rename: {a: b}}"),
      step("{rename: {a: b}, when: {field: k, in: [x]}}"),
      call("foo: round_str, input: a"),
      call("foo: round_str, input: a, params: {ndigits: 1}"),
      step("{type_field: k}"),
      step("{type_field: k, type_map: {o: Order}}"),
      with_template("relation_field: a"),
      with_template("relation_field: b"),
      with_template("relation_from_key: true"),
      with_template("vertex_weights: [{name: Item, map: {sku: w}}]"),
      with_template("vertex_weights: [{name: Item, map: {label: w}}]"),
      {.resource = "fail_fast: true"},
      {.resource = "drop_trivial_input_fields: true"},
      {.resource = "tolerate_transform_errors: false"},
      {.resource = "types: {total: int}"},
  };
  std::set<std::uint64_t> fingerprints;
  for (const Parts& parts : manifests) {
    EXPECT_TRUE(fingerprints.insert(parse(parts).resources.at(0).fingerprint).second)
        << parts.text();
  }
}

}  // namespace
}  // namespace reknit::testing
