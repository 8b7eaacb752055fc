#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/hash.h"
#include "core/record.h"
#include "infer/survey.h"

namespace reknit::infer {

// What files write for a missing value. The first two are taken for that wherever they stand.
inline constexpr std::array<std::string_view, 8> null_spellings = {"\\N", "NULL", "null", "NA",
                                                                   "N/A", "#N/A", "NaN",  "None"};
inline constexpr std::size_t sure_null_spellings = 2;

// Equal for 7 and "7".
Digest digest_of_value(const Node& value);
// The start of a digest, in the order of its bytes.
std::uint64_t leading_number(std::string_view digest);

// What is known of one field's values, in memory that does not grow with their number.
class ColumnProfile {
 public:
  // Any value but null. `is_cell` is true for CSV, where numbers too are text.
  void add(const Node& value, bool is_cell);
  // Comes after the last value. The other null spellings count as text.
  void settle(const std::vector<std::string>& null_values);

  std::uint64_t null_spelling_count(std::size_t spelling) const { return spellings_[spelling]; }
  // Leaving null spellings aside.
  bool is_typed() const;
  bool holds_short_codes() const { return values_ > 0 && !is_typed() && longest_ <= 3; }
  // Whether it has numbers that only this decimal mark explains.
  bool shows_decimal(char mark) const;

  // Sets the types. `decimal` is as in a record.
  void describe(char decimal, Column& column) const;

  std::uint64_t count() const { return values_ + lists_; }
  bool is_nested() const { return is_nested_; }
  bool holds_integers() const { return (fits_ & integer) != 0; }
  std::int64_t least() const { return least_; }
  std::int64_t most() const { return most_; }
  bool could_hold_keys() const;
  // The least hashes of its values: an even sample of the distinct ones, or all of a few. Sorted.
  const std::vector<std::uint64_t>& sample() const { return sample_; }
  // Exact for a few, and otherwise within some percent.
  double distinct() const;
  // If false, it may still have a repeat that the sample missed.
  bool has_repeat() const { return has_repeat_; }

 private:
  enum Fit : unsigned {
    integer = 1,
    point_number = 2,
    comma_number = 4,
    boolean = 8,
    moment = 16,
    day_first = 32,
    month_first = 64,
    uuid = 128,
    anything = 255,
  };

  void add_scalar(const Node& value, bool is_cell);
  void fit_text(std::string_view text);
  void fit_number(std::string_view text);
  void add_to_sample(const Node& value);
  PropertyType scalar_type(char decimal, std::string& date_format) const;

  unsigned fits_ = anything;  // The types that all values so far have.
  std::uint64_t values_ = 0;  // Outside lists.
  std::uint64_t lists_ = 0;
  std::array<std::uint64_t, null_spellings.size()> spellings_{};
  bool is_nested_ = false;  // It has an object, or a list that holds more than plain values.
  bool has_json_text_ = false;
  bool has_sure_point_ = false;
  bool has_sure_comma_ = false;
  bool has_comma_ = false;
  unsigned truths_ = 0;  // A bit for false, and one for true.
  std::size_t longest_ = 0;
  std::int64_t least_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t most_ = std::numeric_limits<std::int64_t>::min();
  std::vector<std::uint64_t> sample_;
  bool has_repeat_ = false;
};

}  // namespace reknit::infer
