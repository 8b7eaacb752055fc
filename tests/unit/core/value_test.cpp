#include "core/value.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <limits>

#include "core/json.h"

namespace reknit {
namespace {

template <typename Put, typename Type>
std::string packed(Put put, const Type& value) {
  std::string bytes;
  put(bytes, value);
  return bytes;
}

// Also checks that the value ends where it should.
Value unpacked(const std::string& bytes) {
  const std::string followed = bytes + "rest";
  ByteReader skipper(followed);
  EXPECT_EQ(take_value(skipper), bytes);
  Value value;
  ByteReader in(followed);
  read_value(in, value);
  EXPECT_EQ(in.rest(), "rest");
  return value;
}

TEST(PackedValue, IntegersReadBackAndSortAsNumbers) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::string previous;
  for (const std::int64_t number : std::initializer_list<std::int64_t>{
           -most - 1, -most, -65537, -65536, -257, -256, -2, -1, 0, 1, 255, 256, most}) {
    const std::string bytes = packed(put_integer, number);
    EXPECT_EQ(unpacked(bytes).integer, number);
    EXPECT_LT(previous, bytes) << number;
    previous = bytes;
  }
}

TEST(PackedValue, RealsReadBackAndSortAsNumbers) {
  EXPECT_TRUE(rc::check([](double left, double right) {
    RC_PRE(std::isfinite(left) && std::isfinite(right));
    RC_ASSERT(unpacked(packed(put_real, left)).real == left);
    RC_ASSERT((packed(put_real, left) < packed(put_real, right)) == (left < right));
  }));
  EXPECT_EQ(packed(put_real, -0.0), packed(put_real, 0.0));
}

TEST(PackedValue, TextReadsBackAndSortsBytewise) {
  EXPECT_TRUE(rc::check([] {
    const auto texts =
        rc::gen::container<std::string>(rc::gen::element('\0', '\1', '\2', 'a', '\xff'));
    const std::string left = *texts;
    const std::string right = left.substr(0, left.size() / 2) + *texts;
    RC_ASSERT(unpacked(packed(put_text, left)).text == left);
    RC_ASSERT((packed(put_text, left) < packed(put_text, right)) == (left < right));
    RC_ASSERT(packed(put_text, right).starts_with(packed(put_text, left)) == (left == right));
  }));
}

TEST(PackedValue, ListsNest) {
  const Value inner{.kind = ValueKind::list, .items = {{}, {.kind = ValueKind::real, .real = 2}}};
  const Value list{
      .kind = ValueKind::list,
      .items = {inner, {.kind = ValueKind::text, .text = "a\"\n\1"}, {.kind = ValueKind::list}}};
  std::string json;
  put_json_value(json, unpacked(packed(put_value, list)));
  EXPECT_EQ(json, R"([[null,2.0],"a\"\n\u0001",[]])");
}

TEST(Json, RoundsFloatsToDigits) {
  std::string json;
  put_json_real(json, 0.1 + 0.2);
  put_json_real(json += " ", 0.1 + 0.2, 15);
  put_json_real(json += " ", 1e22);
  EXPECT_EQ(json, "0.30000000000000004 0.3 1e+22");
}

}  // namespace
}  // namespace reknit
