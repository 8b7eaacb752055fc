#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/epoch.h"

// An edge that needs a vertex which is not present stays among its owner's claims, and is kept
// from the fold. Each owner has a row of the vertices that it misses, if it misses any.
namespace reknit {

struct MissingVertex {
  std::string vertex;
  bool has_arrived = false;  // Only rejected edges still miss it, until they are tried again.
};

// One end that one record's edge lacks.
struct MissingEnd {
  std::string edge;
  std::string vertex;
  Outcome outcome = Outcome::deferred;
  std::string origin;
  std::uint64_t line = 0;
};

struct MissingRow {
  std::vector<MissingVertex> vertices;
  std::vector<MissingEnd> ends;
};

void fields(auto& archive, MissingVertex& missing) {
  archive(missing.vertex, missing.has_arrived);
}

void fields(auto& archive, MissingEnd& end) {
  archive(end.edge, end.vertex, end.outcome, end.origin, end.line);
}

void fields(auto& archive, MissingRow& row) {
  archive(row.vertices, row.ends);
}

// Earlier stages leave these for settle_waiting_edges().
void post_changed_owner(Epoch& epoch, std::string_view owner_id, std::string_view old_row,
                        std::string_view new_row);
void post_answer(Epoch& epoch, std::string_view owner_id, std::string_view vertex, bool is_present);
// Has the vertex fold answer for each vertex in an owner's packed MissingRow.
void ask_again_for_missing(Epoch& epoch, std::string_view owner_id, std::string_view missing_row);

}  // namespace reknit
