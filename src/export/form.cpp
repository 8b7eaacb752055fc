#include "export/form.h"

#include <re2/re2.h>

#include <chrono>
#include <cmath>

#include "core/json.h"

namespace reknit::exporting {
namespace {

// Someone else may have put any text where a time belongs, and then it stays text.
Scalar scalar_of_time(const std::string& text) {
  static const RE2 iso(
      R"((\d{4})-(\d\d)-(\d\d)(?:T(?:[01]\d|2[0-3])(?::[0-5]\d){2}(?:\.\d{1,9})?Z?)?)");
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  if (!RE2::FullMatch(text, iso, &year, &month, &day) ||
      !(std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day)).ok()) {
    return Scalar::text;
  }
  if (text.find('T') == std::string::npos) return Scalar::date;
  return text.ends_with('Z') ? Scalar::utc_time : Scalar::local_time;
}

Scalar scalar_of(const Value& value) {
  switch (value.kind) {
    case ValueKind::boolean:
      return Scalar::boolean;
    case ValueKind::integer:
      return Scalar::integer;
    case ValueKind::real:
      return Scalar::real;
    case ValueKind::text:
      return Scalar::text;
    case ValueKind::time:
      return scalar_of_time(value.text);
    default:
      return Scalar::none;
  }
}

}  // namespace

Form form_of(const Value& value) {
  if (value.kind != ValueKind::list) return {scalar_of(value)};
  const Scalar first = value.items.empty() ? Scalar::none : scalar_of(value.items.front());
  for (const Value& item : value.items) {
    if (scalar_of(item) != first) return {Scalar::none, true};
  }
  return {first, true};
}

void put_scalar(std::string& out, const Value& value) {
  if (value.kind == ValueKind::text || value.kind == ValueKind::time) {
    out += value.text;
  } else if (value.kind == ValueKind::real && !std::isfinite(value.real)) {
    out += std::isnan(value.real) ? "NaN" : value.real < 0 ? "-Infinity" : "Infinity";
  } else {
    put_json_value(out, value);
  }
}

}  // namespace reknit::exporting
