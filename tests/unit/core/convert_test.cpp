#include "core/values/convert.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <ctime>
#include <vector>

#include "core/json.h"
#include "core/value.h"

namespace reknit {
namespace {

using Nodes = std::vector<Node>;
using Type = PropertyType;

Nodes text(std::string_view value) {
  return {{.kind = NodeKind::text, .text = value}};
}

Nodes huge(std::string_view digits) {
  return {{.kind = NodeKind::huge_number, .text = digits}};
}

Nodes integer(std::int64_t value, NodeKind kind = NodeKind::integer) {
  Node node{.kind = kind};
  node.integer = value;
  return {node};
}

Nodes boolean(bool value) {
  return integer(value ? 1 : 0, NodeKind::boolean);
}

Nodes real(double value) {
  Node node{.kind = NodeKind::real};
  node.real = value;
  return {node};
}

Nodes null() {
  return {Node()};
}

Nodes list(const std::vector<Nodes>& items, NodeKind kind = NodeKind::list) {
  Nodes nodes = {{.kind = kind}};
  for (const Nodes& item : items) nodes.insert(nodes.end(), item.begin(), item.end());
  nodes[0].size = nodes.size();
  return nodes;
}

Nodes object(const std::vector<std::pair<std::string_view, Nodes>>& fields) {
  std::vector<Nodes> items;
  for (const auto& [name, value] : fields) items.emplace_back(value)[0].name = name;
  return list(items, NodeKind::object);
}

// The value as JSON, or "missing", or "invalid: " and the problem.
std::string outcome(decltype(convert_value) convert, const Nodes& nodes, const Property& property,
                    char decimal = 0) {
  std::string out = "x";
  const Conversion conversion = convert(nodes[0], property, decimal, out);
  if (conversion.result != Conversion::Result::value) {
    EXPECT_EQ(out, "x");
    if (conversion.result == Conversion::Result::missing) return "missing";
    return "invalid: " + std::string(conversion.problem);
  }
  ByteReader in(std::string_view(out).substr(1));
  Value value;
  read_value(in, value);
  EXPECT_TRUE(in.done());
  if (value.kind == ValueKind::time) return value.text;
  std::string json;
  put_json_value(json, value);
  return json;
}

std::string as(Type type, const Nodes& nodes, char decimal = 0) {
  return outcome(convert_value, nodes, {.type = type}, decimal);
}

std::string as_list_of(Type type, const Nodes& nodes) {
  return outcome(convert_value, nodes, {.type = Type::list, .item_type = type});
}

std::string as_key(Type type, const Nodes& nodes) {
  return outcome(convert_key, nodes, {.type = type});
}

testing::AssertionResult is_invalid(const std::string& result, std::string_view naming = "") {
  if (result.starts_with("invalid: ") && result.find(naming) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << result;
}

using Spellings = std::vector<std::pair<std::string_view, std::string_view>>;

void expect_read(Type type, const Spellings& spellings, char decimal = 0) {
  for (const auto& [given, meant] : spellings) {
    EXPECT_EQ(as(type, text(given), decimal), meant) << given;
  }
}

void expect_refused(Type type, const std::vector<std::string_view>& spellings,
                    std::string_view naming, char decimal = 0) {
  for (const std::string_view given : spellings) {
    EXPECT_TRUE(is_invalid(as(type, text(given), decimal), naming)) << given;
  }
}

TEST(Convert, TheDeclaredTypeDecidesAnInteger) {
  for (const Nodes& seven : {integer(7), text("7"), real(7), text("7.0")}) {
    EXPECT_EQ(as(Type::integer, seven), "7");
    EXPECT_EQ(as(Type::real, seven), "7.0");
  }
  for (const Nodes& other : {real(7.5), text("7.5"), real(0x1p53), boolean(true), list({}),
                             huge("9223372036854775808")}) {
    EXPECT_TRUE(is_invalid(as(Type::integer, other)));
  }
  EXPECT_TRUE(is_invalid(as(Type::unsigned_integer, integer(-1)), "negative"));
  expect_refused(Type::unsigned_integer, {"9223372036854775808"}, "64-bit");
}

TEST(Convert, IntegersKeepEveryDigit) {
  expect_read(Type::integer, {{"9007199254740993", "9007199254740993"},
                              {"9007199254740993.0", "9007199254740993"},
                              {"9.007199254740993e15", "9007199254740993"},
                              {"-9,223,372,036,854,775,808", "-9223372036854775808"},
                              {" +5\u00a0", "5"},
                              {"007", "7"},
                              {"1e3", "1000"},
                              {"1.234e3", "1234"},
                              {"1200e-2", "12"},
                              {"0e999", "0"},
                              {"1 234", "1234"},
                              {"1.234.567", "1234567"},
                              {"12,34,567", "1234567"},
                              {"(4)", "-4"},
                              {"4-", "-4"}});
  expect_refused(Type::integer, {"1e19", "1e4000000000", "-9223372036854775809"}, "64-bit");
  expect_refused(Type::integer, {"1e-1", "9007199254740993.0000001"}, "whole");
  expect_refused(Type::integer, {"1.23457E+11"}, "spreadsheet");
  expect_refused(Type::integer, {"12.000", "12,000"}, "`decimal`");
  expect_read(Type::integer, {{"12.000", "12"}, {"12,000", "12000"}}, '.');
}

TEST(Convert, NumbersAreReadWhereOnlyOneReadingIsPossible) {
  expect_read(Type::real, {{"1.234", "1.234"},
                           {"1.234,56", "1234.56"},
                           {"1,234.56", "1234.56"},
                           {"1\u202f234,5", "1234.5"},
                           {"1'234.5", "1234.5"},
                           {"12,5", "12.5"},
                           {"0,234", "0.234"},
                           {"1234,567", "1234.567"},
                           {"1,234E+02", "123.4"},
                           {"\u22122.5", "-2.5"},
                           {"+.5", "0.5"}});
  expect_refused(Type::real,
                 {"abc", "NaN", "inf", "-Infinity", "0x10", "1,23,4", "1 23", "1.234,567.8", "--1",
                  "(-1)", "-", ".", "e5", "1e", "5%", "$5", "1,234 567 890", "10.0.0.1"},
                 "not a number");
  expect_refused(Type::real, {"1e999", "1e-999"}, "range");
  EXPECT_TRUE(is_invalid(as(Type::real, real(NAN))));
  EXPECT_TRUE(is_invalid(as(Type::untyped, real(HUGE_VAL))));
  EXPECT_EQ(as(Type::real, huge("100000000000000000000")), "1e+20");
}

TEST(Convert, TheDecimalMarkSettlesTheRest) {
  expect_refused(Type::real, {"1,234", "-999,000"}, "`decimal`");
  expect_read(Type::real, {{"1,234", "1234.0"}, {"1.234", "1.234"}}, '.');
  expect_read(Type::real, {{"1,234", "1.234"}, {"1.234", "1234.0"}}, ',');
  expect_refused(Type::real, {"12,5"}, "`decimal`", '.');
  expect_refused(Type::real, {"12.5"}, "`decimal`", ',');
  expect_refused(Type::real, {"1.234", "1,234"}, "`decimal`", doubtful_decimal);
  expect_read(Type::real, {{"12.5", "12.5"}, {"12,5", "12.5"}, {"0.125", "0.125"}},
              doubtful_decimal);
}

TEST(Convert, AnyIntegerSurvivesGrouping) {
  EXPECT_TRUE(rc::check([](std::int64_t number, bool has_decimal_comma) {
    std::string spelled = std::to_string(number);
    for (auto at = std::ssize(spelled) - 3; at > (number < 0 ? 1 : 0); at -= 3) {
      spelled.insert(at, has_decimal_comma ? "." : ",");
    }
    spelled += has_decimal_comma ? ",00" : ".00";
    RC_ASSERT(as(Type::integer, text(spelled)) == std::to_string(number));
  }));
}

TEST(Convert, Booleans) {
  for (const Nodes& yes : {boolean(true), integer(1), real(1), text("TRUE"), text(" Y "), text("t"),
                           text("yes"), text("1")}) {
    EXPECT_EQ(as(Type::boolean, yes), "true");
  }
  for (const Nodes& no : {boolean(false), integer(0), text("False"), text("N"), text("0")}) {
    EXPECT_EQ(as(Type::boolean, no), "false");
  }
  for (const Nodes& other : {integer(2), real(0.5), text("maybe")}) {
    EXPECT_TRUE(is_invalid(as(Type::boolean, other), "boolean"));
  }
}

TEST(Convert, TextIsKeptAndAllElseBecomesText) {
  expect_read(Type::text, {{"007", R"("007")"}, {" a ", R"(" a ")"}, {"", R"("")"}});
  EXPECT_EQ(as(Type::text, integer(INT64_MIN)), R"("-9223372036854775808")");
  EXPECT_EQ(as(Type::text, real(7)), R"("7")");
  EXPECT_EQ(as(Type::text, real(7.5)), R"("7.5")");
  EXPECT_EQ(as(Type::text, boolean(true)), R"("true")");
  EXPECT_EQ(as(Type::text, huge("18446744073709551616")), R"("18446744073709551616")");
  const Nodes nested =
      object({{"b", integer(1)}, {"a", list({null(), text("\"")})}, {"b", real(2)}});
  EXPECT_EQ(to_text(nested[0]), R"({"a":[null,"\""],"b":2.0})");
}

TEST(Convert, UntypedKeepsTheSourcesType) {
  EXPECT_EQ(as(Type::untyped, list({integer(7), real(7), text("7"), null(), object({})})),
            R"([7,7.0,"7",null,"{}"])");
  EXPECT_EQ(as(Type::untyped, text("")), R"("")");
  EXPECT_TRUE(is_invalid(as(Type::untyped, huge("1e999")), "STRING"));
}

TEST(Convert, BlankTextIsMissingUnlessItIsText) {
  for (const Type type : {Type::integer, Type::unsigned_integer, Type::real, Type::boolean,
                          Type::datetime, Type::uuid, Type::list}) {
    for (const Nodes& blank : {null(), text(""), text(" \t")}) {
      EXPECT_EQ(as(type, blank), "missing");
    }
  }
}

TEST(Convert, Lists) {
  EXPECT_EQ(as_list_of(Type::integer, list({text("1"), null(), real(3)})), "[1,null,3]");
  EXPECT_EQ(as_list_of(Type::integer, text("5")), "[5]");
  EXPECT_EQ(as_list_of(Type::text, list({text("[a"), list({integer(1)})})), R"(["[a","[1]"])");
  EXPECT_EQ(as_list_of(Type::text, list({})), "[]");
  EXPECT_TRUE(is_invalid(as_list_of(Type::integer, list({integer(1), text("x")}))));
  EXPECT_TRUE(is_invalid(as_list_of(Type::text, text(R"(["a"])")), "written as text"));
  EXPECT_TRUE(is_invalid(as_list_of(Type::text, object({}))));
}

TEST(Convert, Uuids) {
  constexpr std::string_view meant = R"("123e4567-e89b-12d3-a456-426614174000")";
  expect_read(Type::uuid, {{"123E4567-E89B-12D3-A456-426614174000", meant},
                           {"{123e4567-e89b-12d3-a456-426614174000}", meant},
                           {"urn:uuid:123e4567-e89b-12d3-a456-426614174000", meant},
                           {"123e4567e89b12d3a456426614174000", meant}});
  expect_refused(
      Type::uuid,
      {"123e4567-e89b-12d3-a456-42661417400g", "123e4567ae89b-12d3-a456-426614174000", "123e4567"},
      "UUID");
}

TEST(Convert, Dates) {
  for (const std::string_view given :
       {"2026-03-04", "2026/3/4", "20260304", "04.03.2026", "4. 3. 2026", "4 March 2026",
        "Mar 4, 2026", "04-MAR-2026", "Wednesday, March 4th, 2026", "2026-Mar-04"}) {
    EXPECT_EQ(as(Type::datetime, text(given)), "2026-03-04") << given;
  }
  expect_read(Type::datetime, {{"13/04/2026", "2026-04-13"},
                               {"04/13/2026", "2026-04-13"},
                               {"04/04/2026", "2026-04-04"},
                               {"2024-02-29", "2024-02-29"}});
  expect_refused(Type::datetime, {"03/04/2026", "3-4-2026 10:00", "31/12/26", "2026-03", "soon"},
                 "`format`");
  expect_refused(Type::datetime, {"2026-02-29", "2026-13-01", "0000-00-00", "12.31.2026"},
                 "no such date");
  expect_refused(Type::datetime, {"46085", "46085.25", "1772582400"}, "a number");
  EXPECT_TRUE(is_invalid(as(Type::datetime, integer(20260304)), "a number"));
}

TEST(Convert, Times) {
  expect_read(Type::datetime, {{"2026-03-04 06:30", "2026-03-04T06:30:00"},
                               {"2026-03-04T06:30:15.000", "2026-03-04T06:30:15"},
                               {"2026-03-04T06:30:15,5", "2026-03-04T06:30:15.500"},
                               {"2026-03-04T06:30:15.1234Z", "2026-03-04T06:30:15.123400Z"},
                               {"2026-03-04T06:30:15.0000001", "2026-03-04T06:30:15.000000100"},
                               {"20260304T063015Z", "2026-03-04T06:30:15Z"},
                               {"Mar 4, 2026, 12:05 AM", "2026-03-04T00:05:00"},
                               {"4 March 2026 at 12pm", "2026-03-04T12:00:00"},
                               {"3/14/2026 6:30:15 PM", "2026-03-14T18:30:15"},
                               {"2026-01-01 00:30:00+01", "2025-12-31T23:30:00Z"},
                               {"Wed, 04 Mar 2026 22:00:00 -0530", "2026-03-05T03:30:00Z"},
                               {"2026-03-04 06:30:00 UTC", "2026-03-04T06:30:00Z"}});
  expect_refused(Type::datetime,
                 {"2026-03-04T24:00:00", "2026-03-04T06:60", "2026-03-04 13:00 PM", "2026-03-04T",
                  "2026-03-04 06:30 CST", "2026-03-04T06:30:15.0000000001", "2026-03-045",
                  "2026-03-04T06:30+24:00", "9999-12-31T23:30-01:00"},
                 "");
}

TEST(Convert, AnyOffsetGivesTheSameInstant) {
  EXPECT_TRUE(rc::check([] {
    const auto spell = [](std::time_t instant) {
      std::tm parts{};
      std::string spelled(20, '\0');
      spelled.resize(
          std::strftime(spelled.data(), spelled.size(), "%FT%T", gmtime_r(&instant, &parts)));
      return spelled;
    };
    const auto instant = *rc::gen::inRange<std::time_t>(-4'000'000'000, 8'000'000'000);
    const auto minutes = *rc::gen::inRange<std::time_t>(-1439, 1440);
    const std::string local =
        fmt::format("{}{}{:02}:{:02}", spell(instant + minutes * 60), minutes < 0 ? '-' : '+',
                    std::abs(minutes) / 60, std::abs(minutes) % 60);
    RC_ASSERT(as(Type::datetime, text(local)) == spell(instant) + "Z");
  }));
}

TEST(Convert, Keys) {
  EXPECT_EQ(as_key(Type::text, text("")), "missing");
  EXPECT_EQ(as_key(Type::untyped, text("")), "missing");
  EXPECT_EQ(as_key(Type::untyped, real(7)), "7");
  EXPECT_EQ(as_key(Type::untyped, real(7.5)), "7.5");
  EXPECT_EQ(as_key(Type::untyped, text("7")), R"("7")");
  EXPECT_EQ(as_key(Type::integer, text("7.0")), "7");
  for (const Nodes& other : {boolean(true), list({}), object({}), real(0x1p53)}) {
    EXPECT_TRUE(is_invalid(as_key(Type::untyped, other)));
  }
  EXPECT_TRUE(is_invalid(as_key(Type::text, real(0x1p53)), "exact"));
}

}  // namespace
}  // namespace reknit
