#include "target/cypher/cypher_target.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "core/json.h"

namespace reknit::cypher {
namespace {

// Longer statements are no faster, and hold more of the server's memory.
constexpr std::size_t statement_rows = 10'000;
// Few enough that their replies fit in the socket while we are still sending.
constexpr std::size_t statements_in_flight = 32;
constexpr std::size_t edges_per_trim = 20'000;

template <typename Item>
std::vector<std::span<const Item>> cut_for_statements(const std::vector<Item>& items) {
  std::vector<std::span<const Item>> parts;
  for (std::size_t first = 0; first < items.size(); first += statement_rows) {
    parts.push_back(
        std::span(items).subspan(first, std::min(statement_rows, items.size() - first)));
  }
  return parts;
}

std::uint64_t count_in(const std::optional<Record>& record) {
  return record && !record->empty() ? static_cast<std::uint64_t>(record->front().integer) : 0;
}

std::string describe(const Checkpoint& checkpoint) {
  if (checkpoint.ledger.empty()) return "absent";
  return fmt::format("at row {} of epoch {} of ledger {}", checkpoint.rows, checkpoint.epoch,
                     checkpoint.ledger);
}

std::string in_quotes(std::string_view name) {
  std::string text;
  put_json_text(text, name);
  return text;
}

// Empty if the server can hold the name.
std::string problem_with(const Dialect& dialect, std::string_view name) {
  if (name.empty()) return "is empty";
  if (name.size() > dialect.name_bytes) return fmt::format("is over {} bytes", dialect.name_bytes);
  const std::size_t at = name.find_first_of(dialect.refused_in_names);
  return at == std::string_view::npos ? "" : "holds " + in_quotes(name.substr(at, 1));
}

void list_problems(const Dialect& dialect, std::string_view kind, const ElementType& type,
                   std::vector<std::string>& problems) {
  if (type.status != TypeStatus::current) return;
  const std::string what = fmt::format("{} {}", kind, in_quotes(type.name));
  if (const std::string problem = problem_with(dialect, type.name); !problem.empty()) {
    problems.push_back(fmt::format("the name of {} {}", what, problem));
  }
  for (const Property& property : type.properties) {
    const std::string problem = property.dropped ? "" : problem_with(dialect, property.name);
    if (problem.empty()) continue;
    problems.push_back(
        fmt::format("the name of property {} of {} {}", in_quotes(property.name), what, problem));
  }
}

}  // namespace

CypherTarget::CypherTarget(const Dialect& dialect, ServerAddress address)
    : dialect_(dialect), address_(std::move(address)) {}

void CypherTarget::check_names(const Schema& schema) const {
  std::vector<std::string> problems;
  for (const VertexType& type : schema.vertices) {
    list_problems(dialect_, "vertex type", type, problems);
    if (type.name == checkpoint_label && type.status == TypeStatus::current) {
      problems.push_back(fmt::format("the label {} is kept for the checkpoint", checkpoint_label));
    }
  }
  for (const EdgeType& type : schema.edges) list_problems(dialect_, "relation", type, problems);
  if (problems.empty()) return;
  throw Error(
      ErrorKind::manifest,
      fmt::format("{} cannot hold this schema: {}", dialect_.server, fmt::join(problems, "; ")),
      "choose another name in the manifest");
}

Checkpoint CypherTarget::checkpoint() {
  const auto record = read(Statements::read_checkpoint());
  if (!record || record->at(0).items.empty()) return {};
  const std::vector<Value>& positions = record->front().items;
  if (positions.size() == 1 && positions[0].kind == ValueKind::text) {
    if (auto checkpoint = parse_position(positions[0].text)) return std::move(*checkpoint);
  }
  throw Error(ErrorKind::guard,
              fmt::format("the checkpoint in {} was changed or copied by someone else",
                          address_.printable()),
              fmt::format("delete the nodes labelled {} and run again", checkpoint_label));
}

void CypherTarget::apply(const Schema& schema, const Chunk& chunk, const Checkpoint& from,
                         const Checkpoint& to) {
  const Statements statements(dialect_, schema);
  before_applying(schema, chunk);
  trim_hubs(statements, chunk, from);
  std::vector<Step> steps;
  for (const Batch& batch : chunk) {
    for (const Rows rows : cut_for_statements(batch.rows)) {
      steps.push_back({rows.size(),
                       [&statements, &batch, rows](const std::optional<Move>& move) {
                         return statements.write(batch, rows, move);
                       },
                       batch.operation == Operation::remove_vertices ||
                           batch.operation == Operation::release_vertices});
    }
  }
  write(statements, steps, {from, to});
}

// A vertex goes with its edges in one step, which a hub would make too large. These edges are
// doomed whatever happens next, so they can go ahead of the chunk, with the checkpoint unmoved.
void CypherTarget::trim_hubs(const Statements& statements, const Chunk& chunk,
                             const Checkpoint& at) {
  std::uint64_t allowance = edges_per_trim;
  for (const Batch& batch : chunk) {
    if (batch.operation != Operation::remove_vertices) continue;
    for (const Rows rows : cut_for_statements(batch.rows)) {
      const std::uint64_t edges = count_in(read(statements.count_edges(batch.vertex_type(), rows)));
      if (edges <= allowance) {
        allowance -= edges;
        continue;
      }
      const Step trim{0, [&](const std::optional<Move>& move) {
                        return statements.trim_edges(batch.vertex_type(), rows, edges_per_trim,
                                                     move);
                      }};
      while (write(statements, {trim}, {at, at}) == edges_per_trim) {
      }
    }
  }
}

std::uint64_t CypherTarget::write(const Statements& statements, const std::vector<Step>& steps,
                                  const Move& move) {
  std::uint64_t rows_left = 0;
  for (const Step& step : steps) rows_left += step.rows;
  if (rows_left > move.to.rows) {
    throw Error(ErrorKind::internal, "a chunk has more rows than its checkpoint counts");
  }

  std::uint64_t count = 0;
  // For each statement in flight, where the checkpoint stays if that is the first to fail.
  std::deque<Checkpoint> in_flight;
  const auto receive_until = [&](std::size_t left) {
    for (; in_flight.size() > left; in_flight.pop_front()) count += count_in(receive());
  };
  Checkpoint at = move.from;
  const auto start = [&](const Statement& statement) {
    receive_until(statements_in_flight - 1);
    in_flight.push_back(at);
    send(statement);
  };

  try {
    try {
      begin_write(move.from.ledger.empty());
      if (dialect_.has_transactions || steps.empty()) start(statements.move_checkpoint(move));
      bool was_deleting = false;
      for (const Step& step : steps) {
        if (dialect_.has_transactions) {
          start(step.build(std::nullopt));
          continue;
        }
        if (!std::exchange(was_deleting, step.deletes_vertices) && step.deletes_vertices) {
          receive_until(0);
          before_deleting_vertices();
        }
        rows_left -= step.rows;
        Checkpoint next = move.to;
        next.rows -= rows_left;
        start(step.build(Move{at, next}));
        at = std::move(next);
      }
      receive_until(0);
      commit();
      return count;
    } catch (...) {
      abandon();
      throw;
    }
  } catch (const CheckFailed&) {
    explain_failed_check(in_flight.front());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::transient) unanswered_ = move.to;
    throw;
  }
}

void CypherTarget::explain_failed_check(const Checkpoint& expected) {
  const Checkpoint found = checkpoint();
  if (found == expected) {
    throw ContentRefused(
        "one of its ends is missing from the target or is there twice, which `verify` shows");
  }
  const auto same_epoch = [&](const Checkpoint& other) {
    return found.ledger == other.ledger && found.epoch == other.epoch;
  };
  // A request whose reply was lost can outlive its connection, and land after we have looked.
  if (unanswered_ && same_epoch(*unanswered_) && found.rows <= unanswered_->rows &&
      (!same_epoch(expected) || found.rows > expected.rows)) {
    throw Error(
        ErrorKind::transient,
        fmt::format("a write to {} that got no answer has landed since", address_.printable()));
  }
  throw Error(ErrorKind::guard,
              fmt::format("the checkpoint in {} is {}, but should be {}", address_.printable(),
                          describe(found), describe(expected)),
              "another run is writing this graph, or it was wiped or restored; run again when "
              "nothing else writes it");
}

bool CypherTarget::has_vertices(const Schema& schema, VertexTypeId type) {
  return count_in(read(Statements::count_one(dialect_, schema[type].name))) != 0;
}

std::vector<std::optional<std::string>> CypherTarget::find(const Schema& schema, VertexTypeId type,
                                                           const std::vector<std::string>& keys) {
  std::vector<std::optional<std::string>> hashes(keys.size());
  for (const auto part : cut_for_statements(keys)) {
    auto record = read(Statements(dialect_, schema).find(type, part));
    if (!record) break;
    const std::vector<Value>& places = record->at(0).items;
    for (std::size_t index = 0; index < places.size(); ++index) {
      const auto place =
          static_cast<std::size_t>(part.data() - keys.data() + places[index].integer);
      hashes.at(place) = std::move(record->at(1).items.at(index).text);
    }
  }
  return hashes;
}

}  // namespace reknit::cypher
