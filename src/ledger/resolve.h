#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/catalog.h"
#include "reknit/report.h"

// Turns what an owner claims into what holds, given the vertices that there are.
namespace reknit {

// A vertex that a lookup finds.
struct Match {
  std::string key;
  std::string properties;  // Only if the lookup carries values.

  bool operator==(const Match&) const = default;
};

// What an owner has been told of the vertices that it waits for.
struct Knowledge {
  // Each that is not present; true if it has arrived since, and only rejected edges still miss it.
  std::map<std::string, bool, std::less<>> missing;
  std::map<std::string, std::vector<Match>, std::less<>> matches;  // By lookup.
};

// One end that one record's claim lacks.
struct MissingEnd {
  enum class Cause : std::uint8_t { absent, arrived, ambiguous };

  std::string claimed;  // The edge; or, for values that were to be attached, the lookup.
  std::string vertex;
  Outcome outcome = Outcome::deferred;
  Cause cause = Cause::absent;
  ResourceId resource{};
  std::string origin;
  std::uint64_t line = 0;
};

struct Resolution {
  std::string claims;  // The edges that hold, and the values attached to found vertices.
  std::multimap<std::string, MissingEnd, std::less<>> blocked;  // By `claimed`; with no position.
};

Resolution resolve(const Schema& schema, std::string_view claims, const Knowledge& knowledge);

}  // namespace reknit
