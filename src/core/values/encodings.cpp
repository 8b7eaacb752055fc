#include "core/values/encodings.h"

#include <openssl/bn.h>
#include <openssl/evp.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <memory>

#include "core/hash.h"
#include "core/iso_time.h"
#include "core/values/moment.h"

namespace reknit {
namespace {

// Turning them into digits takes quadratic time. No database has a longer number.
constexpr std::size_t most_decimal_bytes = 64 << 10;

template <typename Number>
bool read_whole_text(std::string_view text, Number& number) {
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc() && stop == text.data() + text.size();
}

std::optional<std::string> from_base64(const Node& node) {
  const std::string_view text = node.text;
  const std::size_t padding = text.size() - std::min(text.find('='), text.size());
  if (node.form != NodeForm::encoded || text.size() % 4 != 0 || padding > 2 ||
      text.find_first_of("- \t\r\n") != std::string_view::npos) {
    return std::nullopt;
  }
  std::string bytes(text.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()),
                      static_cast<int>(text.size())) != static_cast<int>(bytes.size())) {
    return std::nullopt;
  }
  bytes.resize(bytes.size() - padding);
  return bytes;
}

// The bytes are a two's complement, highest first.
std::string digits_of_unscaled(std::string bytes, int scale) {
  const bool is_negative = (bytes.front() & 0x80) != 0;
  if (is_negative) {
    for (char& byte : bytes) byte = static_cast<char>(~byte);
  }
  const std::unique_ptr<BIGNUM, decltype(&BN_free)> size(
      BN_bin2bn(reinterpret_cast<const unsigned char*>(bytes.data()),
                static_cast<int>(bytes.size()), nullptr),
      BN_free);
  if (!size || BN_add_word(size.get(), is_negative ? 1 : 0) == 0) throw std::bad_alloc();
  const auto release = [](char* text) { OPENSSL_free(text); };
  const std::unique_ptr<char, decltype(release)> text(BN_bn2dec(size.get()));
  if (!text) throw std::bad_alloc();

  std::string digits = text.get();
  const auto places = static_cast<std::size_t>(std::abs(scale));
  if (scale < 0 && digits != "0") digits.append(places, '0');
  if (scale > 0) {
    if (digits.size() <= places) digits.insert(0, places + 1 - digits.size(), '0');
    digits.insert(digits.size() - places, 1, '.');
  }
  return is_negative ? "-" + digits : digits;
}

Node time_after_1970(std::int64_t count, Encoding::Kind unit, std::string& buffer) {
  using enum Encoding::Kind;
  constexpr std::int64_t nanos_per_second = 1'000'000'000;
  constexpr std::int64_t days_beyond_any_year = 4'000'000;
  const std::int64_t per_second = unit == nanoseconds    ? nanos_per_second
                                  : unit == microseconds ? 1'000'000
                                  : unit == milliseconds ? 1'000
                                                         : 1;
  const std::int64_t per_day = unit == days ? 1 : seconds_per_day * per_second;
  const std::int64_t day = count / per_day - (count % per_day < 0 ? 1 : 0);
  const std::int64_t in_day = (count % per_day + per_day) % per_day;
  const std::chrono::year_month_day date(std::chrono::sys_days(
      std::chrono::days(std::clamp(day, -days_beyond_any_year, days_beyond_any_year))));
  const auto second = static_cast<int>(in_day / per_second);
  const Moment moment{
      .year = static_cast<int>(date.year()),
      .month = static_cast<int>(static_cast<unsigned>(date.month())),
      .day = static_cast<int>(static_cast<unsigned>(date.day())),
      .has_time = unit != days,
      .hour = second / 3600,
      .minute = second / 60 % 60,
      .second = second % 60,
      .nanosecond = static_cast<int>(in_day % per_second * (nanos_per_second / per_second))};
  if (!spell_moment(moment, buffer).empty())
    return {.kind = NodeKind::text, .text = count < 0 ? "-infinity" : "infinity"};
  return {.kind = NodeKind::text, .form = NodeForm::time, .text = buffer};
}

}  // namespace

std::optional<Node> decoded(const Node& node, const Encoding& encoding, std::string& buffer) {
  using enum Encoding::Kind;
  if (encoding.kind == none) return std::nullopt;
  if (encoding.kind == decimal || encoding.kind == bytes) {
    std::optional<std::string> raw = from_base64(node);
    if (!raw) return std::nullopt;
    if (encoding.kind == bytes)
      return Node{.kind = NodeKind::text, .text = buffer = "\\x" + to_hex(*raw)};
    if (raw->empty() || raw->size() > most_decimal_bytes) return std::nullopt;
    return decimal_node(buffer = digits_of_unscaled(std::move(*raw), encoding.scale));
  }
  std::int64_t count = node.kind == NodeKind::integer ? node.integer : 0;
  const bool is_count = node.kind == NodeKind::integer ||
                        (node.kind == NodeKind::text && read_whole_text(node.text, count));
  return is_count ? std::optional(time_after_1970(count, encoding.kind, buffer)) : std::nullopt;
}

Node decimal_node(std::string_view digits) {
  Node node{.kind = NodeKind::text, .text = digits};
  const bool is_whole = digits.find_first_not_of("-0123456789") == std::string_view::npos;
  if (is_whole && read_whole_text(digits, node.integer)) {
    node.kind = NodeKind::integer;
    node.text = {};
  } else if (is_whole && digits.size() > 1) {
    node.kind = NodeKind::huge_number;
  } else if (read_whole_text(digits, node.real)) {
    node.kind = NodeKind::real;
    node.form = NodeForm::decimal;
  }
  return node;
}

}  // namespace reknit
