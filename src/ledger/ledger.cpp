#include "ledger/ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/element.h"
#include "core/hash.h"
#include "core/surroundings.h"
#include "ledger/fold.h"
#include "ledger/probe_queue.h"
#include "ledger/refusal.h"
#include "ledger/store/lock.h"
#include "reknit/error.h"

namespace reknit {
namespace {

constexpr std::string_view format_key = "format";

}  // namespace

std::string Ledger::store_folder(const std::string& folder) {
  return folder + "/ledger";
}

void Ledger::check_format(const std::string& format, const std::string& holder) {
  if (format == std::to_string(format_version)) return;
  throw Error(ErrorKind::guard,
              fmt::format("{} has format {}, and this Reknit reads format {}", holder, format,
                          format_version),
              "use the release of Reknit that wrote it, or a later one; or start a new ledger with "
              "`load --take-over` and an empty --state-dir");
}

bool Ledger::exists(const std::string& folder) {
  return Store::exists(store_folder(folder));
}

Ledger::Ledger(const std::string& folder, Store::Access access, std::size_t memory_limit_bytes,
               std::string_view command)
    : folder_(folder), memory_limit_bytes_(memory_limit_bytes) {
  if (access == Store::Access::write) {
    lock_ = take_lock(folder, command);
    make_folder(store_folder(folder));
  }
  store_ = std::make_unique<Store>(store_folder(folder), access, memory_limit_bytes);

  if (const auto format = store_->get(Table::meta, format_key))
    check_format(*format, "the ledger in " + folder);
  if (const auto packed = store_->get(Table::meta, catalog_key)) {
    catalog_ = Catalog::unpack(*packed);
  } else {
    const std::string& given_id = surroundings().new_ledger_id;
    catalog_.ledger_id = given_id.empty() ? random_id() : given_id;
    if (lock_) sync_folder(folder);  // RocksDB syncs what its folder holds, and not the folder.
  }
}

bool Ledger::reaches_target(Epoch& epoch) const {
  return epoch.outbox.flush() > 0 || epoch.target_checkpoint ||
         pack_schema(epoch.catalog.schema) != pack_schema(catalog_.schema);
}

bool Ledger::would_change(Epoch& epoch) const {
  const Catalog& next = epoch.catalog;
  constexpr std::array noted = {Table::reject,    Table::missing, Table::hidden,  Table::foreign,
                                Table::unapplied, Table::lookup,  Table::departed};
  return reaches_target(epoch) || epoch.changes_owners || next.resources != catalog_.resources ||
         pack_choices(next.table_choices) != pack_choices(catalog_.table_choices) ||
         std::ranges::any_of(noted, [&](Table table) { return epoch.writes.touches(table); });
}

void Ledger::commit(Epoch& epoch, unsigned threads) {
  if (has_undelivered_rows() && !epoch.target_checkpoint) {
    throw Error(ErrorKind::internal, "an epoch began before the last was delivered");
  }
  if (!would_change(epoch)) return commit_asides(epoch.writes, threads);

  Catalog& next = epoch.catalog;
  // An adoption promises nothing, so a run that stops after it has still to meet the target.
  if (reaches_target(epoch) && !epoch.outbox.is_muted()) {
    if (epoch.target_checkpoint) next.delivered = *epoch.target_checkpoint;
    next.promised = {next.ledger_id, next.epoch, epoch.outbox.flush()};
    next.promised_counts = epoch.tally.total();
    next.is_restored = false;
  }
  if (epoch.changes) epoch.changes->flush();
  epoch.writes.put(Table::meta, format_key, std::to_string(format_version));
  epoch.writes.put(Table::meta, stamp_key, random_id());
  save_catalog(epoch.writes, next, threads, Store::Durability::at_once);
}

// These have no bearing on the graph, so a change to them alone is no epoch.
void Ledger::commit_asides(Writes& writes, unsigned threads) {
  // A digest that changes without its owner has only got another text.
  if (writes.touches(Table::owner)) writes.forget(Table::digest);
  constexpr std::array asides = {Table::kept, Table::stream, Table::digest};
  if (std::ranges::none_of(asides, [&](Table table) { return writes.touches(table); })) return;
  for (std::size_t index = 0; index < table_count; ++index) {
    const auto table = static_cast<Table>(index);
    if (std::ranges::count(asides, table) == 0) writes.forget(table);
  }
  if (writes.touches(Table::kept)) writes.put(Table::meta, stamp_key, random_id());
  store_->commit(writes, threads);
}

void Ledger::purge() {
  store_->compact(std::nullopt);
  // RocksDB's list of files has the first and last key of each, until it is opened again.
  store_.reset();
  store_ =
      std::make_unique<Store>(store_folder(folder_), Store::Access::write, memory_limit_bytes_);
  sync_folder(store_folder(folder_));
}

void Ledger::commit_feed(Writes& writes, Store::Durability durability) {
  store_->commit(writes, 1, durability);
  writes.forget(Table::changes);
  writes.forget(Table::meta);
}

void Ledger::save_catalog(Writes& writes, Catalog catalog, unsigned threads,
                          Store::Durability durability) {
  writes.put(Table::meta, catalog_key, catalog.pack());
  store_->commit(writes, threads, durability);
  catalog_ = std::move(catalog);
}

void Ledger::note_target_met(Scratch& scratch) {
  Writes writes(scratch);
  Catalog next = catalog_;
  next.is_restored = false;
  save_catalog(writes, std::move(next), 1, Store::Durability::with_next);
}

void Ledger::mark_unapplied(std::string_view element, Operation operation, std::string_view patch,
                            std::string_view reason, Scratch& scratch) {
  if (store_->get(Table::unapplied, element)) return;
  Writes writes(scratch);
  const ElementType& type = element_type(catalog_.schema, element);
  writes.put(Table::unapplied, element, RefusalRow::of(type, operation, patch, reason).pack());
  store_->commit(writes, 1);
}

std::vector<std::string> Ledger::vertices_under(std::string_view prefix) const {
  std::vector<std::string> vertices;
  Fold stored(*store_, Table::vertex);
  while (const Folded* vertex = stored.read_next(catalog_.schema, prefix))
    vertices.push_back(vertex->element);
  return vertices;
}

std::set<std::string, std::less<>> Ledger::unapplied() const {
  std::set<std::string, std::less<>> elements;
  Cursor rows = store_->cursor(Table::unapplied);
  for (rows.seek({}); rows.valid(); rows.next()) elements.emplace(rows.key());
  return elements;
}

std::optional<std::uint64_t> Ledger::finish_delivery(GraphProbe& probe,
                                                     const std::function<Checkpoint()>& look,
                                                     Scratch& scratch) {
  Writes writes(scratch);
  std::uint64_t kept = 0;
  std::set<std::string> ends_of_refused_edges;
  for (const std::string& element : unapplied()) {
    if (!is_edge(element)) continue;
    const EdgeEnds ends = ends_of(catalog_.schema, element);
    ends_of_refused_edges.insert({ends.source, ends.target});
  }
  ProbeQueue<std::nullptr_t> released(
      probe, catalog_.schema, [&](const std::string& vertex, std::nullptr_t, const auto& hash) {
        if (!hash) return;
        ++kept;
        if (store_->get(Table::unapplied, vertex)) return;
        if (!ends_of_refused_edges.contains(vertex))
          return writes.put(Table::foreign, vertex, marker);
        writes.put(Table::unapplied, vertex,
                   RefusalRow{Delta::Kind::release, {}, "it still has an edge that was not removed"}
                       .pack());
      });
  {
    OutboxReader reader(*store_, catalog_.promised.epoch, Phase::release_vertices);
    const TargetLimits limits;
    for (Chunk chunk;
         !(chunk = reader.next_chunk(limits.chunk_rows, limits.chunk_bytes)).empty();) {
      for (const Batch& batch : chunk) {
        for (const Row& row : batch.rows)
          released.ask(make_element(batch.vertex_type(), row.key), {});
      }
    }
  }
  released.flush();
  if (kept > 0 && look() != catalog_.promised) return std::nullopt;

  Catalog next = catalog_;
  next.delivered = next.promised;
  // If this is lost, the target's checkpoint tells it again.
  save_catalog(writes, std::move(next), 1, Store::Durability::with_next);
  store_->clear_outbox(epoch_prefix(catalog_.promised.epoch));
  return kept;
}

}  // namespace reknit
