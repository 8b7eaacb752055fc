#include "target/neo4j/structures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/iso_time.h"
#include "reknit/error.h"
#include "target/cypher/calendar.h"

namespace reknit::neo4j {
namespace {

using cypher::Time;
using cypher::TimeForm;

namespace tag {
constexpr std::uint8_t date = 'D';
constexpr std::uint8_t local_date_time = 'd';
constexpr std::uint8_t date_time = 'I';
constexpr std::uint8_t date_time_in_zone = 'i';
constexpr std::uint8_t time = 'T';
constexpr std::uint8_t local_time = 't';
constexpr std::uint8_t duration = 'E';
constexpr std::uint8_t point_2d = 'X';
constexpr std::uint8_t point_3d = 'Y';
}  // namespace tag

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
// Beyond Neo4j's last date, and far from overflow as seconds.
constexpr std::int64_t farthest_day = std::int64_t{1} << 40;

Value text_value(std::string text) {
  return {.kind = ValueKind::text, .text = std::move(text)};
}

Value time_value(const Time& time) {
  if (auto text = format_time(time)) return {.kind = ValueKind::time, .text = std::move(*text)};
  return text_value(fmt::format("1970-01-01 + {} s + {} ns", time.seconds, time.nanoseconds));
}

std::string time_of_day(std::int64_t nanoseconds) {
  return cypher::format_time_of_day(nanoseconds / nanoseconds_per_second,
                                    nanoseconds % nanoseconds_per_second);
}

std::string offset(std::int64_t seconds) {
  return fmt::format("{}{:02}:{:02}", seconds < 0 ? '-' : '+', std::abs(seconds / 3600),
                     std::abs(seconds / 60 % 60));
}

}  // namespace

void pack_time(Packer& out, std::string_view iso) {
  const auto time = cypher::parse_time(iso);
  if (!time) throw Error(ErrorKind::internal, "a time value is not in its canonical form");
  if (time->form == TimeForm::date) {
    out.structure(tag::date, 1).integer(time->seconds / seconds_per_day);
  } else if (time->form == TimeForm::local) {
    out.structure(tag::local_date_time, 2).integer(time->seconds).integer(time->nanoseconds);
  } else {
    out.structure(tag::date_time, 3).integer(time->seconds).integer(time->nanoseconds).integer(0);
  }
}

Value to_value(Structure structure) {
  const auto field = [&](std::size_t index) -> const Value& {
    if (index >= structure.fields.size()) throw_malformed();
    return structure.fields[index];
  };
  switch (structure.tag) {
    case tag::date:
      return time_value({TimeForm::date, std::clamp(field(0).integer, -farthest_day, farthest_day) *
                                             seconds_per_day});
    case tag::local_date_time:
      return time_value({TimeForm::local, field(0).integer, field(1).integer});
    case tag::date_time:
    case tag::date_time_in_zone:
      return time_value({TimeForm::utc, field(0).integer, field(1).integer});
    case tag::time:
      return text_value(time_of_day(field(0).integer) + offset(field(1).integer));
    case tag::local_time:
      return text_value(time_of_day(field(0).integer));
    case tag::duration:
      return text_value(
          fmt::format("duration({{months: {}, days: {}, seconds: {}, nanoseconds: {}}})",
                      field(0).integer, field(1).integer, field(2).integer, field(3).integer));
    case tag::point_2d:
    case tag::point_3d:
      return text_value(fmt::format(
          "point({{srid: {}, x: {}, y: {}{}}})", field(0).integer, field(1).real, field(2).real,
          structure.tag == tag::point_3d ? fmt::format(", z: {}", field(3).real) : ""));
    default:
      return {.kind = ValueKind::list, .items = std::move(structure.fields)};
  }
}

}  // namespace reknit::neo4j
