#include <algorithm>
#include <array>
#include <ctime>

#include "core/values/moment.h"

namespace reknit {
namespace {

constexpr Flaw not_in_format = "not a date in the property's `format`";

bool has_directive(std::string_view format, std::string_view letters) {
  for (std::size_t at = 0; at + 1 < format.size(); ++at) {
    if (format[at] != '%') continue;
    if (letters.find(format[++at]) != std::string_view::npos) return true;
  }
  return false;
}

// Takes what the format describes off the text.
bool take_formatted(std::string_view& text, std::string_view format, std::tm& parts) {
  std::array<char, most_format_bytes + 1> terminated_text{};
  std::array<char, most_format_bytes + 1> terminated_format{};
  text.copy(terminated_text.data(), most_format_bytes);
  format.copy(terminated_format.data(), most_format_bytes);
  const char* end = strptime(terminated_text.data(), terminated_format.data(), &parts);
  if (end != nullptr) text.remove_prefix(static_cast<std::size_t>(end - terminated_text.data()));
  return end != nullptr;
}

}  // namespace

Flaw check_moment_format(std::string_view format) {
  constexpr std::string_view known = "YymbBdjaAHIpMSfzFT%";
  if (format.size() > most_format_bytes) return "it is longer than 100 bytes";
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') continue;
    ++at;
    if (at == format.size() || known.find(format[at]) == std::string_view::npos) {
      return "it has an unknown directive";
    }
  }
  if (has_directive(format, "I") != has_directive(format, "p")) return "%I and %p go together";
  return has_directive(format, "YyF") ? Flaw() : "it has no year";
}

Flaw read_moment_as(std::string_view text, std::string_view format, Moment& moment) {
  std::tm parts{.tm_mday = 1};
  // The C library has no directive for a fraction of a second.
  const std::size_t fraction = std::min(format.find("%f"), format.size());
  if (!take_formatted(text, format.substr(0, fraction), parts)) return not_in_format;
  if (fraction < format.size()) {
    const std::string_view digits = take_digits(text);
    if (digits.empty() || digits.size() > 9) return not_in_format;
    for (std::size_t place = 0; place < 9; ++place) {
      moment.nanosecond =
          moment.nanosecond * 10 + (place < digits.size() ? digits[place] - '0' : 0);
    }
    if (!take_formatted(text, format.substr(fraction + 2), parts)) return not_in_format;
  }
  moment.year = parts.tm_year + 1900;
  // The library takes 26 for a year of four digits.
  if (!text.empty() || moment.year < 1000) return not_in_format;
  moment.month = parts.tm_mon + 1;
  moment.day = parts.tm_mday;
  moment.has_time = has_directive(format, "HIT");
  moment.hour = parts.tm_hour;
  moment.minute = parts.tm_min;
  moment.second = parts.tm_sec;
  if (has_directive(format, "z")) moment.offset_minutes = static_cast<int>(parts.tm_gmtoff / 60);
  return {};
}

}  // namespace reknit
