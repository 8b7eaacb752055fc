#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/chunk.h"
#include "core/schema.h"
#include "target/cypher/columns.h"
#include "target/cypher/dialect.h"

namespace reknit::cypher {

inline constexpr std::string_view checkpoint_label = "_Reknit";
inline constexpr std::string_view checkpoint_key = "id";

struct Statement {
  std::string text;
  std::string parameters;  // As the dialect encodes them. Empty for none.
};

// A compare-and-set of the checkpoint.
struct Move {
  Checkpoint from;
  Checkpoint to;
};

// The checkpoint is stored as one text, so that no reader sees half of a move.
std::string position_of(const Checkpoint& checkpoint);
std::optional<Checkpoint> parse_position(std::string_view position);

// The statements that both servers share. Each returns one record.
//
// One that writes returns a count first. It checks that it reached every row and, if it has a
// move, that the checkpoint is where the move starts. Cypher cannot raise an error, so a check
// that fails divides by zero, which undoes the statement.
class Statements {
 public:
  Statements(const Dialect& dialect, const Schema& schema) : dialect_(dialect), schema_(schema) {}

  // Returns the list of positions, of which there should be at most one.
  static Statement read_checkpoint();
  // Returns 0 or 1.
  static Statement count_one(const Dialect& dialect, std::string_view label);
  // Returns the places in `keys` of the vertices found, and their hashes.
  Statement find(VertexTypeId type, std::span<const std::string> keys) const;
  // Counts the edges at each of the vertices.
  Statement count_edges(VertexTypeId type, Rows rows) const;

  Statement move_checkpoint(const Move& move) const;
  // Applies some rows of the batch.
  Statement write(const Batch& batch, Rows rows, const std::optional<Move>& move) const;
  // Removes at most this many edges of the vertices, and counts them.
  Statement trim_edges(VertexTypeId type, Rows rows, std::size_t limit,
                       const std::optional<Move>& move) const;

 private:
  // Each of these writes the parameters that it needs, and returns clauses.
  std::string match_vertices(const VertexType& type, Rows rows, Parameters& out) const;
  std::string put_vertices(const VertexType& type, Rows rows, bool are_new, Parameters& out) const;
  std::string find_ends(std::string_view name, const VertexType& type,
                        const std::vector<std::string_view>& keys, Parameters& out) const;
  std::string put_edges(const EdgeType& type, Rows rows, bool are_new, Parameters& out) const;
  std::string remove_edges(const EdgeType& type, Rows rows, Parameters& out) const;
  std::string clauses(const Batch& batch, Rows rows, Parameters& out) const;

  // Ends clauses that leave one row, with `counted` and `is_complete`.
  Statement checked(const std::string& clauses, const std::optional<Move>& move,
                    Parameters& out) const;

  const Dialect& dialect_;
  const Schema& schema_;
};

}  // namespace reknit::cypher
