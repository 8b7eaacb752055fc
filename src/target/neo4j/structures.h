#pragma once

#include <string_view>

#include "target/neo4j/packstream.h"

// The structures in which Bolt 5 carries times, durations and points.
namespace reknit::neo4j {

void pack_time(Packer& out, std::string_view iso);

// A date or a date and time becomes a time, in UTC if it has a zone. A time of day, a duration and
// a point become text. Any other structure becomes the list of its fields.
Value to_value(Structure structure);

}  // namespace reknit::neo4j
