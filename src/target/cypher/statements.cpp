#include "target/cypher/statements.h"

#include <fmt/format.h>

#include <charconv>
#include <unordered_map>

#include "target/target.h"

namespace reknit::cypher {
namespace {

// FalkorDB's degree functions would be shorter, but a call can take as long as the graph is large.
// Unless it is optional, Neo4j may plan it as a scan of all edges for each row.
constexpr std::string_view any_edge = "OPTIONAL MATCH (n)-[e]-()";
constexpr std::string_view is_at_start = "coalesce(c.position, '') = $from";
// An aggregate must stand alone in its WITH, or there is no row when nothing matched.
constexpr std::string_view reached_every_row =
    " WITH count(*) AS reached WITH 0 AS counted, reached >= $size AS is_complete";
constexpr std::string_view none_need_exist =
    " WITH count(*) AS reached WITH 0 AS counted, true AS is_complete";

std::string check(std::string_view condition) {
  return fmt::format("1 / CASE WHEN {} THEN 1 ELSE 0 END AS passed", condition);
}

std::string only_if(std::string_view condition, std::string_view clauses) {
  return fmt::format("FOREACH (once IN CASE WHEN {} THEN [1] ELSE [] END | {})", condition,
                     clauses);
}

// For an element that an OPTIONAL MATCH has bound, or left null.
std::string create_or_patch(std::string_view variable, std::string_view create,
                            const PatchColumns& patch) {
  return fmt::format("{}{} {}", patch.clear_equal_numbers(variable),
                     only_if(fmt::format("{} IS NULL", variable), create), patch.update(variable));
}

// Writes a list of lists, each with `width` values from write_row(its number).
template <typename WriteRow>
void write_table(Parameters& out, std::string_view name, std::size_t size, std::size_t width,
                 const WriteRow& write_row) {
  out.name(name);
  out.begin_list(size);
  for (std::size_t index = 0; index < size; ++index) {
    out.begin_list(width);
    write_row(index);
    out.end_list();
  }
  out.end_list();
}

// Writes each key behind its number, and returns clauses that find their vertices as `n`.
template <typename Keys>
std::string match_numbered(const Dialect& dialect, const VertexType& type, std::string_view name,
                           const Keys& keys, Parameters& out) {
  KeyColumns key(dialect, type, 1);
  for (const auto& packed : keys) key.plan_lookup(packed);
  write_table(out, name, keys.size(), key.end(), [&](std::size_t index) {
    out.integer(static_cast<std::int64_t>(index));
    key.write(keys[index], out);
  });
  return fmt::format("UNWIND ${} AS r {}", name, key.match("n"));
}

// Numbers the distinct keys in the order that they come.
struct Ends {
  std::vector<std::string_view> keys;
  std::unordered_map<std::string_view, std::int64_t> numbers;

  std::int64_t number(std::string_view key) {
    const auto [entry, is_new] = numbers.try_emplace(key, static_cast<std::int64_t>(keys.size()));
    if (is_new) keys.push_back(key);
    return entry->second;
  }
};

// Being optional keeps this apart from the lookups of the ends. Both are then bound, and the server
// goes from one to the other instead of through all the edges of either.
std::string match_between(const std::string& relation, const KeyColumns& identity) {
  const std::string condition = identity.condition("e");
  return fmt::format("OPTIONAL MATCH (a)-[e:{}]->(b){}{}", relation,
                     condition.empty() ? "" : " WHERE ", condition);
}

bool take_last_number(std::string_view& text, std::uint64_t& number) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return false;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, number);
  text = text.substr(0, colon);
  return error == std::errc() && stop == end;
}

}  // namespace

std::string position_of(const Checkpoint& checkpoint) {
  if (checkpoint.ledger.empty()) return {};
  return fmt::format("{}:{}:{}", checkpoint.ledger, checkpoint.epoch, checkpoint.rows);
}

std::optional<Checkpoint> parse_position(std::string_view position) {
  Checkpoint checkpoint;
  if (position.empty()) return checkpoint;
  std::string_view rest = position;
  if (!take_last_number(rest, checkpoint.rows) || !take_last_number(rest, checkpoint.epoch)) {
    return std::nullopt;
  }
  checkpoint.ledger = rest;
  // No other spelling would pass a compare-and-set.
  if (position_of(checkpoint) != position) return std::nullopt;
  return checkpoint;
}

Statement Statements::read_checkpoint() {
  return {fmt::format("MATCH (c:{} {{{}: 1}}) RETURN collect(c.position)", checkpoint_label,
                      checkpoint_key)};
}

Statement Statements::count_one(const Dialect& dialect, std::string_view label) {
  return {fmt::format("MATCH (n:{}) WITH n LIMIT 1 RETURN count(n)", dialect.quote(label))};
}

Statement Statements::find(VertexTypeId type, std::span<const std::string> keys) const {
  const auto out = dialect_.new_parameters();
  const std::string match = match_numbered(dialect_, schema_[type], "rows", keys, *out);
  return {fmt::format("{} RETURN collect(r[0]), collect(coalesce(toStringOrNull(n.{}), ''))", match,
                      sync_hash_name),
          out->finish()};
}

Statement Statements::count_edges(VertexTypeId type, Rows rows) const {
  const auto out = dialect_.new_parameters();
  const std::string match = match_vertices(schema_[type], rows, *out);
  return {fmt::format("{} WITH n {} RETURN count(e)", match, any_edge), out->finish()};
}

Statement Statements::move_checkpoint(const Move& move) const {
  return checked("WITH 0 AS counted, true AS is_complete", move, *dialect_.new_parameters());
}

Statement Statements::write(const Batch& batch, Rows rows, const std::optional<Move>& move) const {
  const auto out = dialect_.new_parameters();
  out->name("size");
  out->integer(static_cast<std::int64_t>(rows.size()));
  return checked(clauses(batch, rows, *out), move, *out);
}

Statement Statements::trim_edges(VertexTypeId type, Rows rows, std::size_t limit,
                                 const std::optional<Move>& move) const {
  const auto out = dialect_.new_parameters();
  return checked(
      fmt::format("{} WITH n {} WITH e WHERE e IS NOT NULL WITH DISTINCT e LIMIT {} DELETE e "
                  "WITH count(*) AS counted WITH counted, true AS is_complete",
                  match_vertices(schema_[type], rows, *out), any_edge, limit),
      move, *out);
}

std::string Statements::match_vertices(const VertexType& type, Rows rows, Parameters& out) const {
  KeyColumns key(dialect_, type, 0);
  for (const Row& row : rows) key.plan_lookup(row.key);
  write_table(out, "rows", rows.size(), key.end(),
              [&](std::size_t index) { key.write(rows[index].key, out); });
  return "UNWIND $rows AS r " + key.match("n");
}

std::string Statements::put_vertices(const VertexType& type, Rows rows, bool are_new,
                                     Parameters& out) const {
  KeyColumns key(dialect_, type, 0);
  for (const Row& row : rows) {
    if (!key.plan_lookup(row.key)) {
      throw ContentRefused(
          fmt::format("{} cannot index a key that is blank or very long", dialect_.server));
    }
  }
  const PatchColumns patch(dialect_, type, key.end(), rows, are_new);
  write_table(out, "rows", rows.size(), patch.end(), [&](std::size_t index) {
    key.write(rows[index].key, out);
    patch.write(rows[index].patch, out);
  });
  const std::string label = dialect_.quote(type.name);
  const std::string create = patch.create("(made:" + label, key.entries(), ")");
  if (are_new) return "UNWIND $rows AS r " + create;
  // MERGE would take whatever an inexact index finds.
  if (dialect_.index_term != nullptr) {
    return fmt::format("UNWIND $rows AS r OPTIONAL {} {}", key.match("n"),
                       create_or_patch("n", create, patch));
  }
  return fmt::format("UNWIND $rows AS r MERGE (n:{} {{{}}}) {}", label,
                     fmt::join(key.entries(), ", "), patch.update("n"));
}

// Binds `name` to the list of the keys' vertices, or gives no row unless each key has just one.
std::string Statements::find_ends(std::string_view name, const VertexType& type,
                                  const std::vector<std::string_view>& keys,
                                  Parameters& out) const {
  return fmt::format(
      "CALL {{ {1} WITH collect(n) AS {0}, collect(r[0]) AS found "
      "WHERE found = range(0, size(${0}) - 1) RETURN {0} }}",
      name, match_numbered(dialect_, type, name, keys, out));
}

// Finding ends is most of the work, so each distinct one is found once and rows hold its number.
std::string Statements::put_edges(const EdgeType& type, Rows rows, bool are_new,
                                  Parameters& out) const {
  const KeyColumns identity(dialect_, type, 2);
  const PatchColumns patch(dialect_, type, identity.end(), rows, are_new);
  Ends sources;
  Ends targets;
  write_table(out, "rows", rows.size(), patch.end(), [&](std::size_t index) {
    std::string_view rest = rows[index].key;
    out.integer(sources.number(take_key(rest, schema_[type.source])));
    out.integer(targets.number(take_key(rest, schema_[type.target])));
    identity.write(rest, out);
    patch.write(rows[index].patch, out);
  });
  std::string text = find_ends("sources", schema_[type.source], sources.keys, out) + " ";
  text += find_ends("targets", schema_[type.target], targets.keys, out);
  text += " UNWIND $rows AS r WITH r, sources[r[0]] AS a, targets[r[1]] AS b ";

  const std::string relation = dialect_.quote(type.name);
  const std::string create = patch.create("(a)-[made:" + relation, identity.entries(), "]->(b)");
  if (are_new) return text + create;
  // MERGE refuses a null, and without that property it would match other edges.
  return fmt::format("{}{} {}", text, match_between(relation, identity),
                     create_or_patch("e", create, patch));
}

std::string Statements::remove_edges(const EdgeType& type, Rows rows, Parameters& out) const {
  const VertexType& source_type = schema_[type.source];
  const VertexType& target_type = schema_[type.target];
  KeyColumns source(dialect_, source_type, 0);
  for (Row row : rows) source.plan_lookup(take_key(row.key, source_type));
  KeyColumns target(dialect_, target_type, source.end());
  for (Row row : rows) {
    take_key(row.key, source_type);
    target.plan_lookup(take_key(row.key, target_type));
  }
  const KeyColumns identity(dialect_, type, target.end());
  write_table(out, "rows", rows.size(), identity.end(), [&](std::size_t index) {
    std::string_view rest = rows[index].key;
    source.write(take_key(rest, source_type), out);
    target.write(take_key(rest, target_type), out);
    identity.write(rest, out);
  });
  return fmt::format("UNWIND $rows AS r {} WITH r, a {} WITH r, a, b {} DELETE e",
                     source.match("a"), target.match("b"),
                     match_between(dialect_.quote(type.name), identity));
}

std::string Statements::clauses(const Batch& batch, Rows rows, Parameters& out) const {
  switch (batch.operation) {
    case Operation::create_vertices:
    case Operation::merge_vertices: {
      const bool are_new = batch.operation == Operation::create_vertices;
      return put_vertices(schema_[batch.vertex_type()], rows, are_new, out)
          .append(reached_every_row);
    }
    case Operation::remove_vertices:
      return fmt::format("{} DETACH DELETE n{}",
                         match_vertices(schema_[batch.vertex_type()], rows, out), none_need_exist);
    case Operation::release_vertices: {
      const VertexType& type = schema_[batch.vertex_type()];
      return fmt::format(
          "{} WITH n {} WITH n, count(e) AS edges "
          "WITH n, edges = 0 AND size(labels(n)) = 1 AND size(keys(n)) = {} AS is_bare {}{}",
          match_vertices(type, rows, out), any_edge, type.key.size(),
          only_if("is_bare", "DELETE n"), none_need_exist);
    }
    case Operation::create_edges:
    case Operation::merge_edges: {
      const bool are_new = batch.operation == Operation::create_edges;
      return put_edges(schema_[batch.edge_type()], rows, are_new, out).append(reached_every_row);
    }
    case Operation::remove_edges:
      return remove_edges(schema_[batch.edge_type()], rows, out).append(none_need_exist);
  }
  throw Error(ErrorKind::internal, "a batch has an unknown operation");
}

Statement Statements::checked(const std::string& clauses, const std::optional<Move>& move,
                              Parameters& out) const {
  if (!move) {
    return {fmt::format("{} RETURN counted, {}", clauses, check("is_complete")), out.finish()};
  }
  out.name("from");
  out.text(position_of(move->from));
  out.name("to");
  out.text(position_of(move->to));
  const std::string node = fmt::format("(c:{} {{{}: 1}})", checkpoint_label, checkpoint_key);
  // Beside other writers, the lock must be taken before the checkpoint is read. Where writers take
  // turns, a look ahead spares a misplaced statement its work and the undoing of it.
  const std::string_view lock = dialect_.has_transactions ? " SET c.lock = true REMOVE c.lock" : "";
  const std::string look_ahead =
      dialect_.has_transactions
          ? ""
          : fmt::format("OPTIONAL MATCH {} WITH {} ", node, check(is_at_start));
  return {
      fmt::format("{}{} MERGE {}{} WITH c, counted, {} SET c.position = $to RETURN counted, passed",
                  look_ahead, clauses, node, lock,
                  check(fmt::format("is_complete AND {}", is_at_start))),
      out.finish()};
}

}  // namespace reknit::cypher
