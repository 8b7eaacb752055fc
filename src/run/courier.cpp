#include "run/courier.h"

#include <algorithm>

#include "core/element.h"
#include "core/properties.h"
#include "ledger/store/damage.h"

namespace reknit {
namespace {

std::size_t rows_in(const Chunk& chunk) {
  std::size_t rows = 0;
  for (const Batch& batch : chunk) rows += batch.rows.size();
  return rows;
}

Chunk slice(const Chunk& chunk, std::size_t skipped, std::size_t count) {
  Chunk part;
  for (const Batch& batch : chunk) {
    const std::size_t first = std::min(skipped, batch.rows.size());
    const std::size_t taken = std::min(count, batch.rows.size() - first);
    const Row* rows = batch.rows.data() + first;
    if (taken > 0) part.push_back({batch.operation, batch.type, {rows, rows + taken}});
    skipped -= first;
    count -= taken;
  }
  return part;
}

}  // namespace

std::optional<std::uint64_t> rows_landed(const Catalog& catalog, const Checkpoint& checkpoint) {
  const Checkpoint& promised = catalog.promised;
  if (checkpoint == promised) return promised.rows;
  // A backup has no outbox.
  if (catalog.delivered == promised || catalog.is_restored) return std::nullopt;
  if (checkpoint == catalog.delivered) return 0;
  const bool is_on_the_way = checkpoint.ledger == promised.ledger &&
                             checkpoint.epoch == promised.epoch && checkpoint.rows < promised.rows;
  return is_on_the_way ? std::optional(checkpoint.rows) : std::nullopt;
}

void check_setbacks(int count) {
  constexpr int most_setbacks = 4;
  if (count <= most_setbacks) return;
  throw Error(ErrorKind::target, "the target keeps losing what it is sent",
              "see in its log whether it restarts, and whether it has enough memory");
}

bool Courier::deliver(bool as_one) {
  for (const std::string& element : ledger_.unapplied()) note_failed(element);
  bool can_follow = false;
  link_.persist([&] {
    can_follow = read_checkpoint();
    if (!can_follow) return;
    as_one ? link_.target().as_one([&] { send_the_rest(); }) : send_the_rest();
    link_.note_prepared(ledger_.catalog().schema);
  });
  return can_follow;
}

// Returns whether the outbox can go on from there.
bool Courier::read_checkpoint() {
  at_ = link_.target().checkpoint();
  const auto landed = rows_landed(ledger_.catalog(), at_);
  if (!landed) return false;
  if (*landed > landed_) link_.note_progress();
  if (*landed < landed_) check_setbacks(++setbacks_);
  landed_ = *landed;
  return true;
}

void Courier::seed() {
  const Catalog& catalog = ledger_.catalog();
  OutboxReader outbox(ledger_.store(), catalog.promised.epoch, 0);
  std::uint64_t offered = 0;
  const auto next_chunk = [&] {
    journal_.progress(offered, catalog.promised.rows, Observer::Unit::rows);
    Chunk chunk = outbox.next_chunk(limits_.chunk_rows, limits_.chunk_bytes);
    offered += rows_in(chunk);
    return chunk;
  };
  landed_ = link_.target().seed(catalog.schema, next_chunk, catalog.promised, memory_limit_bytes_);
  if (landed_ == 0) return;
  at_ = {catalog.promised.ledger, catalog.promised.epoch, landed_};
  link_.note_progress();
  link_.forget_prepared();
}

void Courier::send_the_rest() {
  const Catalog& catalog = ledger_.catalog();
  Target& target = link_.target();
  if (at_.ledger.empty() && !pacer_.has_limit()) seed();

  OutboxReader outbox(ledger_.store(), catalog.promised.epoch, landed_);
  const auto send_next = [&] {
    journal_.progress(landed_, catalog.promised.rows, Observer::Unit::rows);
    const Chunk chunk = outbox.next_chunk(limits_.chunk_rows, limits_.chunk_bytes);
    if (chunk.empty()) throw DamagedLedger("it lacks rows that it has promised to the target");
    pacer_.wait_for(rows_in(chunk));
    send(chunk);
  };
  while (outbox.is_retiring()) send_next();
  const bool is_prepared = link_.is_prepared_for(catalog.schema);
  if (!is_prepared) target.prepare(catalog.schema);
  while (landed_ < catalog.promised.rows) send_next();
  if (at_ != catalog.promised) apply({}, 0);
  if (!is_prepared) target.finish(catalog.schema);
}

// Halves what the target refuses until one row is to blame, so that no value blocks the rest.
void Courier::send(const Chunk& chunk) {
  const std::uint64_t start = landed_;
  const std::size_t total = rows_in(chunk);
  for (std::size_t size = total; landed_ < start + total;) {
    const std::uint64_t before = landed_;
    size = std::min<std::size_t>(size, start + total - landed_);
    const Chunk part = size == total ? Chunk() : slice(chunk, landed_ - start, size);
    try {
      const Chunk& rows = size == total ? chunk : part;
      withhold_hashes_of_failed_owners(rows);
      withhold_edges_of_absent_vertices(rows);
      apply(rows, size);
      size *= 2;
    } catch (const ContentRefused& refusal) {
      if (!read_checkpoint() || landed_ < before)
        throw Error(ErrorKind::transient, "the checkpoint has moved back");
      if (size == 1 && landed_ == before)
        set_aside(slice(chunk, before - start, 1)[0], refusal.what());
      size = (size + 1) / 2;
    }
  }
}

void Courier::apply(const Chunk& chunk, std::size_t rows) {
  const Catalog& catalog = ledger_.catalog();
  const Checkpoint to{catalog.promised.ledger, catalog.promised.epoch, landed_ + rows};
  try {
    link_.target().apply(catalog.schema, chunk, at_, to);
  } catch (const Error& error) {
    // A chunk of ours whose reply was lost may have landed late. A fresh look will tell.
    if (error.kind() == ErrorKind::guard) throw Error(ErrorKind::transient, error.what());
    throw;
  }
  at_ = to;
  landed_ = to.rows;
  link_.note_progress();
}

void Courier::withhold_hashes_of_failed_owners(const Chunk& chunk) const {
  if (failed_vertices_.empty()) return;
  for (const Batch& batch : chunk) {
    if (batch.operation != Operation::merge_vertices) continue;
    const auto hash_property = ledger_.catalog().schema[batch.vertex_type()].sync_hash();
    for (const Row& row : batch.rows) {
      const PropertyReader first(row.patch);
      if (first.valid() && first.id() == hash_property &&
          kind_of(first.value()) == ValueKind::text &&
          failed_vertices_.contains(make_element(batch.vertex_type(), row.key))) {
        throw ContentRefused("its sync_hash is withheld until all its edges are written");
      }
    }
  }
}

// SQLite would take them, since it does not look for an edge's ends.
void Courier::withhold_edges_of_absent_vertices(const Chunk& chunk) {
  if (refused_vertices_.empty()) return;
  for (const Batch& batch : chunk) {
    if (batch.operation != Operation::create_edges && batch.operation != Operation::merge_edges)
      continue;
    for (const Row& row : batch.rows) {
      const EdgeEnds ends =
          ends_of(ledger_.catalog().schema, make_element(batch.edge_type(), row.key));
      if (is_refused_and_absent(ends.source) || is_refused_and_absent(ends.target))
        throw ContentRefused("one of its ends was refused");
    }
  }
}

bool Courier::is_refused_and_absent(std::string_view vertex) {
  const auto refused = refused_vertices_.find(vertex);
  if (refused == refused_vertices_.end()) return false;
  std::optional<bool>& is_absent = refused->second;
  if (!is_absent) {
    const std::vector<std::string> keys = {std::string(key_of(vertex))};
    const VertexTypeId type{type_of(vertex)};
    is_absent = !link_.target().find(ledger_.catalog().schema, type, keys).at(0);
  }
  return *is_absent;
}

void Courier::set_aside(const Batch& batch, const std::string& reason) {
  const std::string_view key = batch.rows.front().key;
  const std::string element = is_on_edges(batch.operation) ? make_element(batch.edge_type(), key)
                                                           : make_element(batch.vertex_type(), key);
  ledger_.mark_unapplied(element, batch.operation, batch.rows.front().patch, reason, scratch_);
  note_failed(element);
  apply({}, 1);
}

void Courier::note_failed(std::string_view element) {
  if (!is_edge(element)) {
    failed_vertices_.emplace(element);
    refused_vertices_.try_emplace(std::string(element));
    return;
  }
  const Schema& schema = ledger_.catalog().schema;
  EdgeEnds ends = ends_of(schema, element);
  // An edge that does not touch its owner has the owner's key in its identity.
  ByteReader identity(key_of(element));
  identity.take(key_of(ends.source).size() + key_of(ends.target).size());
  while (!identity.done()) {
    const std::string_view key = take_value(identity);
    for (std::size_t type = 0; type < schema.vertices.size(); ++type) {
      if (schema.vertices[type].sync_hash()) {
        failed_vertices_.insert(make_element(static_cast<VertexTypeId>(type), key));
      }
    }
  }
  failed_vertices_.insert({std::move(ends.source), std::move(ends.target)});
}

}  // namespace reknit
