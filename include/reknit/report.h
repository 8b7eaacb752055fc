#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace reknit {

// What became of a record. It has the first of these that fits.
enum class Outcome : std::uint8_t {
  invalid,    // It could not be read, or a value did not convert.
  conflict,   // It reuses an edge's id for something else.
  held,       // It is good, but its owner has an invalid record.
  dangling,   // An edge of its lacks an end, and is rejected.
  deferred,   // An edge of its lacks an end, and waits for it.
  ignored,    // It has nothing for the graph.
  applied,    // Its owner changed.
  unchanged,  // Its owner is as it was.
};

inline constexpr std::array<std::string_view, 8> outcome_names = {
    "invalid", "conflict", "held", "dangling", "deferred", "ignored", "applied", "unchanged"};

inline std::string_view name_of(Outcome outcome) {
  return outcome_names.at(static_cast<std::size_t>(outcome));
}

struct RecordCounts {
  std::array<std::uint64_t, outcome_names.size()> by_outcome{};

  std::uint64_t& operator[](Outcome outcome) {
    return by_outcome.at(static_cast<std::size_t>(outcome));
  }
  std::uint64_t operator[](Outcome outcome) const {
    return by_outcome.at(static_cast<std::size_t>(outcome));
  }
  std::uint64_t read() const;
  // Invalid, in conflict or dangling.
  std::uint64_t rejected() const;
};

struct ChangeCounts {
  std::uint64_t created = 0;
  std::uint64_t updated = 0;
  std::uint64_t deleted = 0;
};

struct Counts {
  RecordCounts records;
  ChangeCounts vertices;
  ChangeCounts edges;

  Counts& operator+=(const Counts& other);
};

struct ResourceReport : Counts {
  std::string source_version;  // A digest of what was read.
};

enum class Change : std::uint8_t { created, updated, deleted };

inline std::string_view name_of(Change change) {
  return std::array{"created", "updated", "deleted"}.at(static_cast<std::size_t>(change));
}

// One kind of change to one type.
struct PlannedChange {
  std::string type;  // As in "Order" or "Order-[HAS]->Item".
  Change change = Change::created;
  std::uint64_t count = 0;
  std::vector<std::string> examples;  // Keys, and the names of the properties that change.
};

// What a run cost, in units that do not depend on the machine.
struct Work {
  std::uint64_t records_recognised = 0;  // By their text, and so not parsed.
  std::uint64_t ledger_rows_read = 0;
  std::uint64_t ledger_bytes_written = 0;  // Before compression.
};

struct Report : Counts {
  std::string run_id;
  std::uint64_t epoch = 0;  // The ledger's after the run. A run that changes nothing keeps it.
  std::uint64_t key_only_vertices = 0;     // Created although no record declares them.
  std::uint64_t disagreeing_vertices = 0;  // Folded from records that differ on a property.
  std::uint64_t unapplied = 0;             // Vertices and edges that the target has refused.
  std::map<std::string, ResourceReport> resources;
  RecordCounts unrouted;                                // Change events that reached no resource.
  std::vector<std::pair<std::string, double>> seconds;  // For each stage.
  Work work;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
  std::optional<std::vector<PlannedChange>> plan;  // Set if nothing was written.

  std::string to_json() const;
};

struct RecordOutcome {
  std::string resource;
  std::string position;  // As in "orders.csv:14".
  Outcome outcome = Outcome::invalid;

  std::string to_json() const;
};

// A record that is not, or not wholly, in the graph.
struct Reject : RecordOutcome {
  struct MissingEnd {
    std::string edge;    // As in "Order-[HAS]->Item".
    std::string vertex;  // Its type.
    std::string key_json;
  };

  std::string field;
  std::string reason;
  std::string value;  // The offending value, which nothing else here repeats.
  std::optional<MissingEnd> missing;

  std::string to_json(bool with_value) const;
};

}  // namespace reknit
