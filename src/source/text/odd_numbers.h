#pragma once

#include <string>
#include <string_view>

#include "core/record.h"

// simdjson refuses a whole document for one number past 64 bits, and for the NaN and Infinity
// that Python writes. Disguised as strings they get through, and spoil at most their own field.
namespace reknit {

// Copies the JSON to `out` with such numbers disguised. False if it has none.
bool disguise_odd_numbers(std::string_view json, std::string& out);

// Turns a text node back into its number, if it is one in disguise.
void reveal_odd_number(Node& node);

}  // namespace reknit
