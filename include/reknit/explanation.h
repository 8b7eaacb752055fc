#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reknit/history.h"
#include "reknit/report.h"

// What Graph::why() tells of a vertex.
namespace reknit {

struct WhyOptions {
  std::size_t most_items = 100;  // Of each list. 0 for all.
  bool show_values = false;      // Those of sensitive properties, and of rejects.
};

// The start of a list.
template <typename Item>
struct Excerpt {
  std::vector<Item> items;
  std::uint64_t count = 0;  // Of the whole list.
};

struct Occasion {
  std::uint64_t epoch = 0;
  std::optional<PastRun> run;  // Nothing once the history has forgotten it.
};

// A record, or several of one owner, as the run that last changed that owner read them.
struct Supplier : Occasion {
  std::string resource;  // Empty if it was adopted and belongs to none.
  std::string position;  // Of its first record.
  std::uint64_t records = 1;
  std::string last_position;   // Of the last of several.
  bool keeps_earlier = false;  // An upsert laid these records over earlier ones.
};

struct GivenValue {
  std::string value_json;
  Supplier supplier;
};

struct ExplainedProperty {
  std::string name;
  std::string value_json;        // As in the graph. "null" if all its values were passed over.
  Excerpt<GivenValue> supplied;  // The winner first, then those that agree or join in a union.
  Excerpt<GivenValue> overridden;
};

struct ExplainedElement {
  std::string description;  // As in `Order {"id":7} -[HAS]-> Item {"sku":"a"}`.
  Excerpt<Supplier> suppliers;
  std::vector<ExplainedProperty> properties;
};

struct ExplainedEdge : ExplainedElement {
  std::string relation;
  std::string source_json;  // As in a dump.
  std::string target_json;
  std::string identity_json;  // What tells it from other edges between those ends.
};

struct Explanation : ExplainedElement {
  enum class State : std::uint8_t {
    present,   // A record declares it.
    key_only,  // It is in the graph because records refer to it, or as an orphan that is kept.
    external,  // It is in the target, and is someone else's.
    // It is not in the graph, for the first of these that fits.
    rejected,  // Its own record is invalid.
    deleted,
    awaited,  // Edges refer to it and wait for it.
    unknown,
  };

  std::string type;
  std::string key_json;
  State state = State::unknown;
  std::optional<Occasion> deletion;
  Excerpt<Supplier> mentions;  // Owners that only refer to it. `suppliers` declare it.
  Excerpt<ExplainedEdge> edges;
  Excerpt<Reject> waiting;  // Its edges that lack an end.
  Excerpt<Reject> rejects;  // Invalid records of it, and what the target has refused of it.

  std::string to_json() const;
};

inline std::string_view name_of(Explanation::State state) {
  return std::array{"present", "key_only", "external", "rejected", "deleted", "awaited", "unknown"}
      .at(static_cast<std::size_t>(state));
}

}  // namespace reknit
