#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/file.h"
#include "ledger/catalog.h"
#include "ledger/epoch.h"
#include "ledger/store/store.h"

namespace reknit {

// Reknit's durable state for one graph. It moves from epoch to epoch, each committed whole.
class Ledger {
 public:
  static constexpr int format_version = 1;
  static constexpr std::string_view catalog_key = "catalog";  // In the meta table.
  // There too. Its value is new after each commit that may change what reading an owner does, so
  // unlike an epoch's number it also tells a restored ledger's future from its past.
  static constexpr std::string_view stamp_key = "stamp";

  static std::string store_folder(const std::string& folder);
  // Throws a `guard` error that names the holder, unless this release reads that format.
  static void check_format(const std::string& format, const std::string& holder);
  static bool exists(const std::string& folder);
  // A writer creates it if need be, and holds its lock. Any number of readers may join one writer.
  // A writer that is refused hears which `command` has the lock.
  Ledger(const std::string& folder, Store::Access access, std::size_t memory_limit_bytes,
         std::string_view command = "reknit");

  const Catalog& catalog() const { return catalog_; }
  const Store& store() const { return *store_; }

  bool would_change(Epoch& epoch) const;
  // Commits the epoch with its outbox, unless it changes nothing.
  void commit(Epoch& epoch, unsigned threads);

  // Commits only the kept fields and the stream's state among these.
  void commit_asides(Writes& writes, unsigned threads);
  // Commits how far the change feed has come, and empties the writes.
  void commit_feed(Writes& writes, Store::Durability durability);
  void compact(Table table) { store_->compact(table); }
  // Rewrites all files, so that none holds what was erased. No cursor or epoch may be in use.
  void purge();

  // Call when the target is where a restored ledger left it.
  void note_target_met(Scratch& scratch);
  bool has_undelivered_rows() const { return catalog_.delivered != catalog_.promised; }
  // Notes an element that the target refused. Each later epoch sends it again.
  void mark_unapplied(std::string_view element, Operation operation, std::string_view patch,
                      std::string_view reason, Scratch& scratch);
  std::set<std::string, std::less<>> unapplied() const;
  // Call when the target is at the promised checkpoint. Returns how many released vertices it
  // kept, which from now on count as someone else's. Does nothing, and returns
  // nothing, if it has them and a `look` shows that it has gone back meanwhile.
  std::optional<std::uint64_t> finish_delivery(GraphProbe& probe,
                                               const std::function<Checkpoint()>& look,
                                               Scratch& scratch);

  // The vertices whose elements start with these bytes.
  std::vector<std::string> vertices_under(std::string_view prefix) const;
  // In order of resource and position.
  void for_each_reject(Scratch& scratch, const std::function<void(const Reject&)>& visit) const;

 private:
  bool reaches_target(Epoch& epoch) const;
  void save_catalog(Writes& writes, Catalog catalog, unsigned threads,
                    Store::Durability durability);

  std::string folder_;
  std::size_t memory_limit_bytes_;
  std::unique_ptr<File> lock_;
  std::unique_ptr<Store> store_;
  Catalog catalog_;
};

}  // namespace reknit
