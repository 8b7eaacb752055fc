#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/epoch.h"
#include "ledger/resolve.h"

// An edge that needs a vertex which is not present stays among its owner's claims, and is kept
// from the fold. Each owner has a row of what it misses and what its lookups found, if anything.
namespace reknit {

struct MissingVertex {
  std::string vertex;
  bool has_arrived = false;
};

struct Answer {
  std::string lookup;
  std::vector<Match> matches;
};

struct WaitingRow {
  std::vector<MissingEnd> ends;
  std::vector<MissingVertex> missing;
  std::vector<Answer> answers;
};

void fields(auto& archive, MissingVertex& missing) {
  archive(missing.vertex, missing.has_arrived);
}

void fields(auto& archive, Match& match) {
  archive(match.key, match.properties);
}

void fields(auto& archive, Answer& answer) {
  archive(answer.lookup, answer.matches);
}

void fields(auto& archive, MissingEnd& end) {
  archive(end.claimed, end.vertex, end.outcome, end.cause, end.resource, end.origin, end.line);
}

void fields(auto& archive, WaitingRow& row) {
  archive(row.ends, row.missing, row.answers);
}

inline bool has_missing_ends(std::string_view packed_row) {
  return ByteReader(packed_row).varint() > 0;
}

// Earlier stages leave these for the owner.
void post_changed_owner(Epoch& epoch, std::string_view owner_id, std::string_view old_row,
                        std::string_view new_row);
void post_presence(Epoch& epoch, std::string_view owner_id, std::string_view vertex,
                   bool is_present);
void post_matches(Epoch& epoch, std::string_view owner_id, const Answer& answer);

// Writes the wait that the reader is at, if it starts or ends one. Returns its kind.
Delta::Kind store_wait(Epoch& epoch, const SortedReader& deltas);

}  // namespace reknit
