#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/record.h"
#include "core/value.h"

// A packed row is a record's fields, one after another, in a form that outlives their source.
namespace reknit {

// Appends the node and all below it.
void put_field(std::string& row, std::string_view name, const Node& node);
void put_field(std::string& row, std::string_view name, const Value& value);

// Replaces `nodes` with an object of the row's fields, whose text is in `row`.
void unpack_row(std::string_view row, std::vector<Node>& nodes);

}  // namespace reknit
