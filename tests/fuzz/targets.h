#pragma once

#include <string_view>

// Each feeds any bytes to one parser, and tells whether it took them with no complaint. It throws
// if the parser fails with anything but its own kind of Error, or breaks a property.
namespace reknit::fuzz {

bool try_csv(std::string_view input);
bool try_json(std::string_view input);
bool try_events(std::string_view input);
// The input is messages, each after its size in two bytes.
bool try_pgoutput(std::string_view input);
bool try_packstream(std::string_view input);
// Lengths of time, and the times that they start from.
bool try_interval(std::string_view input);
bool try_manifest(std::string_view input);
bool try_property_graph(std::string_view input);

}  // namespace reknit::fuzz
