#include "core/functions/functions.h"

#include <gtest/gtest.h>

#include "core/values/compare.h"
#include "core/values/convert.h"

namespace reknit {
namespace {

constexpr std::string_view failure = "a failure";

class Functions : public testing::Test {
 protected:
  using Fields = std::initializer_list<std::pair<std::string_view, const Node*>>;

  const Node* text(std::string_view value) { return arena_.text(value); }
  const Node* integer(std::int64_t value) { return arena_.integer(value); }
  const Node* real(double value) { return arena_.real(value); }
  const Node* boolean(bool value) { return arena_.boolean(value); }
  static const Node* null() { return &Literal::null_node; }

  const Node* list(std::initializer_list<const Node*> items) {
    arena_.open(NodeKind::list);
    for (const Node* item : items) arena_.add(*item);
    return arena_.finish();
  }

  const Node* object(Fields fields) {
    arena_.open(NodeKind::object);
    for (const auto& [name, value] : fields) arena_.add(*value, name);
    return arena_.finish();
  }

  // The result as JSON, with text in single quotes.
  std::string call(std::string_view name, const std::vector<const Node*>& arguments,
                   Fields params = {}) {
    const Function* function = find_function(utility_module, name);
    if (function == nullptr) function = find_function(python_module, name);
    if (function == nullptr || function->arguments != arguments.size()) return "no such function";
    const Node* result = function->run({arguments, *object(params), arena_});
    if (result == nullptr) return std::string(failure);
    return result->kind == NodeKind::text ? "'" + to_text(*result) + "'" : to_text(*result);
  }

  std::string on(std::string_view name, std::string_view argument, Fields params = {}) {
    return call(name, {text(argument)}, params);
  }

  static bool holds(const Node* value, Filter::Operator op, const Node* wanted) {
    const Literal literal(
        std::make_shared<Literal::Storage>(Literal::Storage{{wanted, wanted->next()}}));
    return passes_leaf({op, "field", literal}, *value);
  }

 private:
  Arena arena_;
};

TEST_F(Functions, OfPython) {
  EXPECT_EQ(on("int", " -1_000 "), "-1000");
  EXPECT_EQ(on("int", "7.5"), failure);
  EXPECT_EQ(on("int", ""), failure);
  EXPECT_EQ(on("int", "99999999999999999999"), failure);
  EXPECT_EQ(call("int", {real(-7.9)}), "-7");
  EXPECT_EQ(on("float", "1e3"), "1000.0");
  EXPECT_EQ(on("float", "1,5"), failure);
  EXPECT_EQ(call("str", {boolean(true)}), "'True'");
  EXPECT_EQ(call("str", {real(2)}), "'2.0'");
  EXPECT_EQ(on("bool", ""), "false");
  EXPECT_EQ(call("bool", {integer(2)}), "true");
}

TEST_F(Functions, OnNumbers) {
  EXPECT_EQ(on("try_int", " 07 "), "7");
  EXPECT_EQ(call("try_int", {real(7.5)}), "7");
  EXPECT_EQ(on("try_int", "7.5"), "'7.5'");
  EXPECT_EQ(on("round_str", "2.5"), "2");
  EXPECT_EQ(on("round_str", "3.5"), "4");
  EXPECT_EQ(on("round_str", "2.675", {{"ndigits", integer(2)}}), "2.67");
  EXPECT_EQ(on("round_str", "250", {{"ndigits", integer(-2)}}), "200.0");
  EXPECT_EQ(on("round_str", "many"), failure);
}

TEST_F(Functions, OnText) {
  EXPECT_EQ(on("split_keep_part", "a/b/c"), "'c'");
  EXPECT_EQ(on("split_keep_part", "a/b/c", {{"keep", list({integer(0), integer(-1)})}}), "'a/c'");
  EXPECT_EQ(on("split_keep_part", "a::b", {{"sep", text("::")}, {"keep", integer(0)}}), "'a'");
  EXPECT_EQ(on("split_keep_part", "a/b", {{"keep", integer(2)}}), failure);
  EXPECT_EQ(call("split_keep_part", {integer(1)}), failure);
  EXPECT_EQ(on("remove_prefix", "x-a", {{"prefix", text("x-")}}), "'a'");
  EXPECT_EQ(on("remove_suffix", "a-x", {{"suffix", text("-x")}}), "'a'");
  EXPECT_EQ(on("remove_suffix", "a", {{"suffix", text("-x")}}), "'a'");
  EXPECT_EQ(on("camel_to_snake", "HTTPCode2Go"), "'http_code2_go'");
  EXPECT_EQ(on("snake_to_camel", "_max_ID"), "'_maxId'");
  EXPECT_EQ(on("snake_to_camel", "max_id", {{"upper_first", boolean(true)}}), "'MaxId'");
  EXPECT_EQ(on("standardize", "Doe, J. R."), "'Doe,JR'");
  EXPECT_EQ(on("standardize", "J. R. Doe"), "'J,R,Doe'");
  EXPECT_EQ(on("cast_ibes_analyst", "LEE MARY"), R"(["LEE","M"])");
  EXPECT_EQ(on("cast_ibes_analyst", "/LEE/MARY"), R"(["LEE","M"])");
}

TEST_F(Functions, OnDates) {
  EXPECT_EQ(on("parse_date_standard", "2024-03-09"), "[2024,3,9]");
  EXPECT_EQ(on("parse_date_standard", "2023-02-29"), failure);
  EXPECT_EQ(on("parse_date_conf", "20240309"), "[2024,3,9]");
  EXPECT_EQ(on("parse_date_standard_to_epoch", "2024-03-09"), "1709942400.0");
  EXPECT_EQ(on("parse_date_yahoo", "2024-03-09"), "'2024-03-09T12:00:00Z'");
  EXPECT_EQ(call("parse_date_ibes", {integer(20240309), text("9:35:00")}), "'2024-03-09T9:35:00Z'");
  EXPECT_EQ(on("parse_date_reference", "1999, May 3rd"), "1999");
  EXPECT_EQ(on("parse_date_reference", "n.d."), "'n.d.'");
}

TEST_F(Functions, OnKeys) {
  EXPECT_EQ(on("normalized_key", " ID-Ab ", {{"strip_prefix", text("ID-")}}), "'ab'");
  EXPECT_EQ(
      on("normalized_key", "*Ab*", {{"strip_chars", text("*")}, {"casefold", boolean(false)}}),
      "'Ab'");
  EXPECT_EQ(on("normalized_key", "Straße"), "'strasse'");
  EXPECT_EQ(call("gated_normalized_key", {text("crm-1"), text(" Ab")}, {{"prefix", text("crm")}}),
            "'ab'");
  EXPECT_EQ(call("gated_normalized_key", {text("erp-1"), text("Ab")}, {{"prefix", text("crm")}}),
            "null");
  EXPECT_EQ(on("affix_gated_key", "x-Ab", {{"prefix", text("x-")}}), "'ab'");
  EXPECT_EQ(on("affix_gated_key", "x-Ab", {{"suffix", text("!")}}), "null");
  EXPECT_EQ(on("tagged_key", " 7", {{"tag", text("crm")}}), "'crm:7'");
  EXPECT_EQ(on("normalize_label", "Big_Co., Ltd"), "'big co ltd'");
  EXPECT_EQ(on("normalize_label", "ﬁrm Ａ"), "'firm a'");
  for (const char* name : {"normalized_key", "affix_gated_key", "tagged_key", "normalize_label"}) {
    EXPECT_EQ(on(name, " "), "null") << name;
  }
}

TEST_F(Functions, OnListsAndObjects) {
  const Node* names = list({text("a"), text("b"), text("c")});
  EXPECT_EQ(
      call("coalesce_fields", {object({{"c", integer(0)}, {"b", text(" ")}})}, {{"fields", names}}),
      "0");
  EXPECT_EQ(on("parse_multi_item", "['n:1,k:a', 'n:2']",
               {{"mapper", object({{"n", text("m")}})}, {"direct", list({text("k")})}}),
            R"({"k":["a",null],"m":["1","2"]})");
  const Node* one = object({{"a", integer(1)}, {"b", integer(0)}, {"c", null()}});
  const Node* same = object({{"c", null()}, {"b", integer(0)}, {"a", integer(1)}});
  EXPECT_EQ(call("pick_unique_dict", {list({one, object({}), same})}),
            R"([{"a":1,"b":0,"c":null},{}])");
  EXPECT_EQ(
      call("clear_first_level_nones", {list({one})}, {{"keys_keep_nones", list({text("c")})}}),
      R"([{"a":1,"c":null}])");
}

TEST_F(Functions, FiltersFindNullAndMixedKindsFalse) {
  using enum Filter::Operator;
  for (const Filter::Operator op : {equal, unequal, greater, at_least, less, at_most, in, any_in}) {
    EXPECT_FALSE(holds(null(), op, integer(1)));
    EXPECT_FALSE(holds(text("1"), op, integer(1)));
  }
  EXPECT_TRUE(holds(real(1), equal, integer(1)));
  EXPECT_TRUE(holds(text("a"), less, text("b")));
  EXPECT_TRUE(holds(integer(2), at_most, real(2)));
  EXPECT_TRUE(holds(integer(2), unequal, integer(3)));
  EXPECT_TRUE(holds(list({text("a"), text("b")}), any_in, list({text("b"), text("c")})));
  EXPECT_FALSE(holds(list({text("a")}), any_in, list({text("b")})));
  EXPECT_TRUE(holds(null(), is_null, null()));
  EXPECT_TRUE(holds(text(""), is_not_null, null()));
}

}  // namespace
}  // namespace reknit
