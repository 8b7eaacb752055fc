#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "core/record.h"
#include "core/values/spelling.h"

namespace reknit {
namespace {

constexpr Flaw not_a_number =
    "not a number; leave out any unit or currency, or list it in `null_values` if it means none";

// A number with its spelling taken away: digits times a power of ten.
struct Decimal {
  bool is_negative = false;
  std::string digits;
  std::int64_t exponent = 0;
};

template <typename Number>
bool read_plain(std::string_view text, Number& value) {
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && stop == text.data() + text.size();
}

// Takes any sign, and tells whether it was a minus.
bool take_sign(std::string_view& text) {
  return !take_prefix(text, "+") && (take_prefix(text, "-") || take_prefix(text, "\u2212"));
}

// The same, also for the ways of accounting: (5) and 5-.
bool take_any_sign(std::string_view& text) {
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
  } else if (text.ends_with('-')) {
    text.remove_suffix(1);
  } else {
    return take_sign(text);
  }
  return true;
}

// Takes what may stand between thousands, and gives one byte for its kind, or 0 if there is none.
char take_group_mark(std::string_view& text) {
  if (take_space(text)) return ' ';
  if (take_prefix(text, "'") || take_prefix(text, "\u2019")) return '\'';
  if (take_prefix(text, ",")) return ',';
  return take_prefix(text, ".") ? '.' : '\0';
}

// Appends the digits of 1234567, 1,234,567 or, as in India, 12,34,567.
bool read_whole_part(std::string_view text, bool may_be_grouped, std::string& digits) {
  const std::string_view first = take_digits(text);
  digits.append(first);
  if (text.empty()) return true;
  if (!may_be_grouped || first.empty() || first.size() > 3 || first.front() == '0') return false;
  const char mark = take_group_mark(text);
  std::size_t inner_size = 0;
  while (mark != 0) {
    const std::string_view group = take_digits(text);
    digits.append(group);
    if (text.empty()) return group.size() == 3;
    if (inner_size == 0) inner_size = mark == ',' && group.size() == 2 && first.size() < 3 ? 2 : 3;
    if (group.size() != inner_size || take_group_mark(text) != mark) break;
  }
  return false;
}

bool read_mantissa(std::string_view text, char decimal_mark, bool may_be_grouped, Decimal& number) {
  const std::size_t mark = text.find(decimal_mark);
  std::string_view rest = mark == std::string_view::npos ? "" : text.substr(mark + 1);
  const std::string_view fraction = take_digits(rest);
  if (!rest.empty() || !read_whole_part(text.substr(0, mark), may_be_grouped, number.digits))
    return false;
  number.digits.append(fraction);
  number.exponent -= static_cast<std::int64_t>(fraction.size());
  return !number.digits.empty();
}

// Takes the exponent off the end of the text, if it has one.
bool take_exponent(std::string_view& text, std::int64_t& exponent) {
  const std::size_t letter = text.find_first_of("eE");
  if (letter == std::string_view::npos) return true;
  std::string_view power = text.substr(letter + 1);
  text = text.substr(0, letter);
  const bool is_negative = take_sign(power);
  std::uint32_t size = 0;
  if (!read_plain(power, size)) return false;
  exponent = is_negative ? -std::int64_t{size} : std::int64_t{size};
  return true;
}

// Tries both decimal marks, and lets `decimal` choose between the readings.
Flaw read_decimal(std::string_view text, char decimal, Decimal& number) {
  number.is_negative = take_any_sign(text);
  const std::size_t size_with_exponent = text.size();
  if (!take_exponent(text, number.exponent)) return not_a_number;
  // Nobody sets off thousands before an exponent.
  const bool may_be_grouped = text.size() == size_with_exponent;
  Decimal by_comma = number;
  const bool reads_by_point = read_mantissa(text, '.', may_be_grouped, number);
  const bool reads_by_comma = read_mantissa(text, ',', may_be_grouped, by_comma);
  if (!reads_by_point && !reads_by_comma) return not_a_number;

  if ((decimal == '.' && !reads_by_point) || (decimal == ',' && !reads_by_comma)) {
    return "not a number with the decimal mark that the connector's `decimal` gives";
  }
  const bool readings_differ =
      reads_by_point && reads_by_comma && number.exponent != by_comma.exponent;
  const bool is_settled =
      decimal == '.' || decimal == ',' || (decimal == 0 && text.find(',') == text.npos);
  if (readings_differ && !is_settled) {
    return "its mark may set off decimals or thousands; set the connector's `decimal` to "
           "\".\" or \",\"";
  }
  if (decimal == ',' || !reads_by_point) number = std::move(by_comma);
  return {};
}

// A spreadsheet saves a whole number of 12 digits or more as it shows it, as in 1.23457E+11.
bool was_rounded_by_spreadsheet(std::string_view text, const Decimal& number) {
  return number.exponent > 0 && number.digits.size() > 1 &&
         std::ssize(number.digits) + number.exponent >= 12 && text.find("E+") != text.npos;
}

}  // namespace

Flaw read_integer(std::string_view text, char decimal, std::int64_t& value) {
  constexpr Flaw too_large = "does not fit a signed 64-bit integer; declare it STRING or DOUBLE";
  if (read_plain(text, value)) return {};
  // Among whole numbers, 12.000 is as likely to be twelve thousand as twelve.
  if (decimal == 0) decimal = doubtful_decimal;
  Decimal number;
  if (const Flaw flaw = read_decimal(text, decimal, number); !flaw.empty()) return flaw;
  if (was_rounded_by_spreadsheet(text, number)) {
    return "a spreadsheet seems to have rounded it; save the column with all its digits";
  }

  std::string& digits = number.digits;
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) {
    value = 0;
    return {};
  }
  for (; digits.back() == '0'; digits.pop_back()) ++number.exponent;
  if (number.exponent < 0) return "not a whole number; declare it DOUBLE to keep fractions";
  if (std::ssize(digits) + number.exponent > 19) return too_large;
  digits.append(number.exponent, '0');
  if (number.is_negative) digits.insert(0, 1, '-');
  return read_plain(digits, value) ? Flaw() : too_large;
}

Flaw read_real(std::string_view text, char decimal, double& value) {
  const bool point_is_decimal = decimal == 0 || decimal == '.';
  if ((point_is_decimal || text.find('.') == text.npos) && read_plain(text, value)) {
    return std::isfinite(value) ? Flaw() : not_a_number;
  }
  Decimal number;
  if (const Flaw flaw = read_decimal(text, decimal, number); !flaw.empty()) return flaw;
  number.digits.append("e").append(std::to_string(number.exponent));
  if (!read_plain(number.digits, value)) return "beyond the range of a DOUBLE; declare it STRING";
  if (number.is_negative) value = -value;
  return {};
}

}  // namespace reknit
