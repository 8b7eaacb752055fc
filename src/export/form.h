#pragma once

#include <cstdint>
#include <string>

#include "core/value.h"

namespace reknit::exporting {

enum class Scalar : std::uint8_t {
  none,  // Of a list: it is empty, or its items are null, lists, or of several types.
  boolean,
  integer,
  real,
  text,
  date,
  local_time,
  utc_time,
};

// A value's type, as finely as any format tells types apart.
struct Form {
  Scalar scalar = Scalar::none;
  bool is_list = false;

  auto operator<=>(const Form&) const = default;
};

Form form_of(const Value& value);

// Any value but a list, as Java reads it back: both formats take their types from Java.
void put_scalar(std::string& out, const Value& value);

}  // namespace reknit::exporting
