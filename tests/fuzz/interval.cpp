#include <fmt/core.h>

#include <charconv>

#include "checks.h"
#include "core/text.h"
#include "core/values/moment.h"
#include "manifest/read_time_filter.h"
#include "targets.h"

namespace reknit::fuzz {
namespace {

using std::chrono::microseconds;

// Nothing if it is refused.
std::optional<TimeFilter> filter_with(std::initializer_list<std::string_view> keys_and_values) {
  using manifest::YamlNode;
  std::vector<YamlNode> scalars;
  for (const std::string_view text : keys_and_values)
    scalars.push_back({.kind = YamlNode::Kind::scalar, .text = std::string(text)});
  YamlNode mapping{.kind = YamlNode::Kind::mapping};
  for (std::size_t at = 0; at < scalars.size(); at += 2)
    mapping.entries.push_back({&scalars[at], &scalars[at + 1]});
  std::optional<TimeFilter> filter;
  refusal_of(ErrorKind::manifest, [&] {
    manifest::Problems problems("f");
    TimeFilter read = manifest::read_time_filter(mapping, problems);
    problems.throw_if_any();
    filter = std::move(read);
  });
  return filter;
}

std::optional<microseconds> length_in(std::string_view text) {
  const auto filter = filter_with({"column", "at", "cursor", "true", "overlap", text});
  return filter ? std::optional(filter->overlap) : std::nullopt;
}

// A model of the plainest spellings, such as 7D and 1h30min.
std::optional<microseconds> plain_length(std::string_view text) {
  using namespace std::chrono;
  const std::map<std::string_view, microseconds> units = {
      {"W", weeks(1)}, {"D", days(1)}, {"h", hours(1)}, {"min", minutes(1)}, {"s", seconds(1)}};
  microseconds total{};
  do {
    std::uint16_t count = 0;
    const auto [stop, failure] = std::from_chars(text.begin(), text.end(), count);
    const std::string_view rest(stop, text.end());
    const auto unit = units.find(rest.substr(0, rest.find_first_of("0123456789")));
    if (failure != std::errc() || unit == units.end()) return std::nullopt;
    total += count * unit->second;
    text = rest.substr(unit->first.size());
  } while (!text.empty() && total < years(100));
  return total < years(100) ? std::optional(total) : std::nullopt;
}

bool try_as_length(std::string_view text) {
  const std::optional<microseconds> length = length_in(text);
  // RE2 reads no number of more than 200 digits, though they be zeros.
  if (const auto plain = plain_length(text); plain && text.size() < 200)
    require(length == plain, "a length is the sum of its parts");
  if (!length) return false;
  require(length->count() >= 0, "no length is negative");
  require(length_in(fmt::format("{}us", length->count())) == length,
          "a length is the same in microseconds");

  const auto window = filter_with({"column", "at", "start", "2000-01-01", "interval", text});
  constexpr std::chrono::days until_the_year_10000(8000 / 400 * 146'097);
  require(window.has_value() == (length->count() > 0 && *length < until_the_year_10000),
          "an interval is taken unless it is empty or ends too late");
  require(!window || window->end->at - window->start->at == length, "a window is that long");
  return true;
}

bool try_as_bound(std::string_view text) {
  const std::optional<IsoTime> time = read_iso_time(text);
  if (!time) return false;
  const std::optional<IsoTime> again = read_iso_time(time->text());
  require(again && again->at == time->at, "a bound comes back from its text");
  return true;
}

// Values have a reader of their own, which knows more spellings.
bool try_as_value(std::string_view text) {
  Moment moment;
  std::string iso;
  if (!read_moment(text, moment).empty() || !spell_moment(moment, iso).empty()) return false;
  Moment again;
  std::string iso_again;
  require(read_moment(iso, again).empty() && spell_moment(again, iso_again).empty(),
          "a time's own spelling is read");
  require_equal(iso_again, iso, "a time comes back from its text");
  const std::optional<IsoTime> as_bound = read_iso_time(text);
  require(!as_bound || as_bound->at == read_iso_time(iso).value().at,
          "a text is the same time as a value and as a bound");
  return true;
}

}  // namespace

bool try_interval(std::string_view input) {
  const std::array taken = {try_as_length(input), try_as_bound(input), try_as_value(input)};
  return taken != decltype(taken){};
}

}  // namespace reknit::fuzz
