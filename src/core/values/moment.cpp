#include "core/values/moment.h"

#include <array>
#include <chrono>

#include "core/value.h"

namespace reknit {
namespace {

class IsoText {
 public:
  void add(char byte) { bytes_[size_++] = byte; }

  void add(std::int64_t number, std::size_t width) {
    size_ += width;
    for (std::size_t back = 1; back <= width; ++back, number /= 10) {
      bytes_[size_ - back] = static_cast<char>('0' + number % 10);
    }
  }

  void add(char separator, std::int64_t number, std::size_t width) {
    add(separator);
    add(number, width);
  }

  void add_fraction(int nanosecond) {
    std::size_t width = 9;
    for (; width > 0 && nanosecond % 1000 == 0; width -= 3) nanosecond /= 1000;
    if (width > 0) add('.', nanosecond, width);
  }

  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, sizeof "2026-01-08T06:00:00.123456789Z"> bytes_{};
  std::size_t size_ = 0;
};

Flaw write_iso(const Moment& moment, IsoText& iso) {
  namespace chrono = std::chrono;
  chrono::year_month_day date(chrono::year(moment.year), chrono::month(moment.month),
                              chrono::day(moment.day));
  if (!date.ok()) return "the calendar has no such date";
  if (moment.hour > 23 || moment.minute > 59 || moment.second > 59) {
    return "the clock has no such time";
  }

  chrono::minutes clock(moment.hour * 60 + moment.minute - moment.offset_minutes.value_or(0));
  if (const auto days = chrono::floor<chrono::days>(clock); days.count() != 0) {
    date = chrono::sys_days(date) + days;
    clock -= days;
  }
  const int year = static_cast<int>(date.year());
  if (year < 1 || year > 9999) return "the year is not between 1 and 9999";

  iso.add(year, 4);
  iso.add('-', static_cast<unsigned>(date.month()), 2);
  iso.add('-', static_cast<unsigned>(date.day()), 2);
  if (moment.has_time) {
    iso.add('T', clock.count() / 60, 2);
    iso.add(':', clock.count() % 60, 2);
    iso.add(':', moment.second, 2);
    iso.add_fraction(moment.nanosecond);
    if (moment.offset_minutes) iso.add('Z');
  }
  return {};
}

}  // namespace

Flaw spell_moment(const Moment& moment, std::string& iso) {
  IsoText text;
  const Flaw flaw = write_iso(moment, text);
  iso.assign(text.view());
  return flaw;
}

Flaw put_moment(std::string& out, const Moment& moment) {
  IsoText iso;
  const Flaw flaw = write_iso(moment, iso);
  if (flaw.empty()) put_time(out, iso.view());
  return flaw;
}

}  // namespace reknit
