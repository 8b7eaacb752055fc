#include "infer/column_profile.h"

#include <charconv>
#include <utility>

#include "core/bytes.h"
#include "core/lists.h"
#include "core/values/convert.h"
#include "core/values/moment.h"

namespace reknit::infer {
namespace {

constexpr std::size_t sample_size = 1024;
constexpr std::size_t longest_key_bytes = 256;
constexpr unsigned both_truths = 3;
constexpr std::string_view day_first_format = "%d/%m/%Y";
constexpr std::string_view month_first_format = "%m/%d/%Y";

bool is_moment(std::string_view text, std::string_view format) {
  Moment moment;
  std::string packed;
  const Flaw flaw =
      format.empty() ? read_moment(text, moment) : read_moment_as(text, format, moment);
  return flaw.empty() && put_moment(packed, moment).empty();
}

// 1,234 and 1.234 may each be a whole number or a fraction.
bool is_sure_mark(std::string_view number, char mark) {
  const std::size_t at = number.rfind(mark);
  return at != std::string_view::npos && (number.size() - at != 4 || number.starts_with('0'));
}

}  // namespace

Digest digest_of_value(const Node& value) {
  return value.kind == NodeKind::text ? digest_of(value.text) : digest_of(to_text(value));
}

std::uint64_t leading_number(std::string_view digest) {
  return ByteReader(digest).fixed(sizeof(std::uint64_t));
}

void ColumnProfile::add(const Node& value, bool is_cell) {
  if (value.kind == NodeKind::list) {
    ++lists_;
    for (const Node* item = value.first_child(); item != value.next(); item = item->next()) {
      is_nested_ = is_nested_ || item->kind == NodeKind::list || item->has_fields();
      if (!is_nested_ && item->kind != NodeKind::null) add_scalar(*item, is_cell);
    }
    return;
  }
  if (is_cell && value.text.size() <= 4) {
    const auto* spelling = std::find(null_spellings.begin(), null_spellings.end(), value.text);
    if (spelling != null_spellings.end()) {
      ++spellings_[spelling - null_spellings.begin()];
      return;
    }
  }
  if (value.kind == NodeKind::text && without_padding(value.text).empty()) return;
  ++values_;
  is_nested_ = is_nested_ || value.has_fields();
  if (!is_nested_) add_scalar(value, is_cell);
}

void ColumnProfile::add_scalar(const Node& value, bool is_cell) {
  switch (value.kind) {
    case NodeKind::boolean:
      fits_ &= boolean;
      truths_ = both_truths;
      break;
    case NodeKind::integer:
      fits_ &= integer | point_number | comma_number;
      least_ = std::min(least_, value.integer);
      most_ = std::max(most_, value.integer);
      break;
    case NodeKind::real:
      fits_ &= point_number;
      break;
    case NodeKind::text:
      has_json_text_ = has_json_text_ || !is_cell;
      longest_ = std::max(longest_, value.text.size());
      if (fits_ != 0) fit_text(value.text);
      break;
    default:
      fits_ = 0;
  }
  add_to_sample(value);
}

void ColumnProfile::fit_text(std::string_view text) {
  if ((fits_ & (integer | point_number | comma_number)) != 0) fit_number(text);
  const bool is_digits = text.find_first_not_of("0123456789") == std::string_view::npos;
  if (bool truth = false; (fits_ & boolean) != 0) {
    if (is_digits || !read_boolean(text, truth).empty()) fits_ &= ~boolean;
    // A column of nothing but F or NO is as likely to hold codes.
    truths_ |= is_word(text, "true") || is_word(text, "false") ? both_truths : truth ? 2 : 1;
  }
  if ((fits_ & moment) != 0 && (is_digits || !is_moment(text, {}))) fits_ &= ~moment;
  if ((fits_ & day_first) != 0 && !is_moment(text, day_first_format)) fits_ &= ~day_first;
  if ((fits_ & month_first) != 0 && !is_moment(text, month_first_format)) fits_ &= ~month_first;
  // Without its hyphens it is more likely a hash, which a UUID would spell otherwise.
  if (UuidText id;
      (fits_ & uuid) != 0 && (text.size() != id.size() || !read_uuid(text, id).empty())) {
    fits_ &= ~uuid;
  }
}

// Stricter than a conversion, since 007, +4930123 and a long row of digits are codes.
void ColumnProfile::fit_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const bool is_padded = digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
  std::int64_t whole = 0;
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), whole);
  if (stop == text.data() + text.size() && failure == std::errc() && !is_padded) {
    least_ = std::min(least_, whole);
    most_ = std::max(most_, whole);
    return;
  }
  fits_ &= ~integer;
  // 12E45 is a code too, where 1e-05 and 1.2E45 are not.
  if (is_padded || digits.find_first_of(".,+-") == std::string_view::npos ||
      digits.find_first_not_of("0123456789.,eE+-") != std::string_view::npos ||
      digits.find_first_of("+-") == 0 || !is_digit(digits.back())) {
    fits_ &= ~(point_number | comma_number);
  }
  double real = 0;
  if ((fits_ & point_number) != 0 && !read_real(text, '.', real).empty()) fits_ &= ~point_number;
  if ((fits_ & comma_number) != 0 && !read_real(text, ',', real).empty()) fits_ &= ~comma_number;
  has_sure_point_ = has_sure_point_ || is_sure_mark(text, '.');
  has_sure_comma_ = has_sure_comma_ || is_sure_mark(text, ',');
  has_comma_ = has_comma_ || text.find(',') != std::string_view::npos;
}

void ColumnProfile::add_to_sample(const Node& value) {
  // Floats are never keys, and spelling them is slow.
  if (value.kind == NodeKind::real) return;
  const std::uint64_t hash = leading_number(bytes_of(digest_of_value(value)));
  if (sample_.size() == sample_size && hash > sample_.back()) return;
  const auto place = std::lower_bound(sample_.begin(), sample_.end(), hash);
  if (place != sample_.end() && *place == hash) {
    has_repeat_ = true;
    return;
  }
  const auto offset = place - sample_.begin();
  if (sample_.size() == sample_size) sample_.pop_back();
  sample_.insert(sample_.begin() + offset, hash);
}

void ColumnProfile::settle(const std::vector<std::string>& null_values) {
  for (std::size_t at = 0; at < null_spellings.size(); ++at) {
    if (spellings_[at] == 0 || is_among(null_spellings[at], null_values)) continue;
    values_ += spellings_[at];
    has_repeat_ = has_repeat_ || spellings_[at] > 1;
    add_scalar({.kind = NodeKind::text, .text = null_spellings[at]}, true);
  }
}

bool ColumnProfile::is_typed() const {
  return values_ > 0 && fits_ != 0 && (fits_ != boolean || truths_ == both_truths);
}

bool ColumnProfile::shows_decimal(char mark) const {
  if (mark == ',') return (fits_ & comma_number) != 0 && has_sure_comma_;
  return (fits_ & point_number) != 0 && has_sure_point_;
}

double ColumnProfile::distinct() const {
  const auto size = static_cast<double>(sample_.size());
  return sample_.size() < sample_size ? size : size * 0x1p64 / static_cast<double>(sample_.back());
}

bool ColumnProfile::could_hold_keys() const {
  return !is_nested_ && !sample_.empty() && longest_ <= longest_key_bytes;
}

PropertyType ColumnProfile::scalar_type(char decimal, std::string& date_format) const {
  if (fits_ == anything) return PropertyType::untyped;
  if (!has_json_text_) {
    if ((fits_ & integer) != 0) return PropertyType::integer;
    const bool is_number = decimal == ','
                               ? (fits_ & comma_number) != 0 && has_comma_
                               : (fits_ & point_number) != 0 && decimal != doubtful_decimal &&
                                     (decimal == '.' || !has_comma_);
    if (is_number) return PropertyType::real;
    if ((fits_ & boolean) != 0 && truths_ == both_truths) return PropertyType::boolean;
  }
  if ((fits_ & uuid) != 0) return PropertyType::uuid;
  if ((fits_ & moment) != 0) return PropertyType::datetime;
  const unsigned orders = fits_ & (day_first | month_first);
  if (orders != day_first && orders != month_first) return PropertyType::text;
  date_format = orders == day_first ? day_first_format : month_first_format;
  return PropertyType::datetime;
}

void ColumnProfile::describe(char decimal, Column& column) const {
  if (is_nested_ || (lists_ > 0 && values_ > 0)) {
    column.type = PropertyType::text;
    column.remark = "Kept as JSON text. A descend step could make vertices of it.";
    return;
  }
  column.type = scalar_type(decimal, column.date_format);
  if (column.type == PropertyType::untyped) {
    column.remark = "No record has a value for it, so its type is not known.";
  } else if (lists_ > 0) {
    column.item_type = std::exchange(column.type, PropertyType::list);
  } else if (column.type == PropertyType::text && (fits_ & day_first) != 0) {
    column.remark =
        "Its dates do not tell the day from the month. Make it a DATETIME with a `format`.";
  }
}

}  // namespace reknit::infer
