#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "ledger/ledger.h"
#include "run/journal.h"
#include "run/link.h"
#include "run/pacer.h"

namespace reknit {

// How many of the promised epoch's rows a target at this checkpoint has. Nothing if the outbox
// cannot bring it up.
std::optional<std::uint64_t> rows_landed(const Catalog& catalog, const Checkpoint& checkpoint);

// Throws once the target has lost what it was sent so often that a run might never end.
void check_setbacks(int count);

// Takes the outbox to the target, exactly once: each chunk moves the checkpoint with its rows.
class Courier {
 public:
  Courier(Ledger& ledger, Link& link, const TargetLimits& limits, Pacer& pacer, Scratch& scratch,
          Journal& journal, std::size_t memory_limit_bytes)
      : ledger_(ledger),
        link_(link),
        limits_(limits),
        pacer_(pacer),
        scratch_(scratch),
        journal_(journal),
        memory_limit_bytes_(memory_limit_bytes) {}

  // Returns false if the target's checkpoint turns out to be one that the outbox cannot follow.
  // With `as_one`, readers see the epoch whole wherever the target can show it so.
  bool deliver(bool as_one);

 private:
  bool read_checkpoint();
  void seed();
  void send_the_rest();
  void send(const Chunk& chunk);
  void apply(const Chunk& chunk, std::size_t rows);
  void withhold_hashes_of_failed_owners(const Chunk& chunk) const;
  void withhold_edges_of_absent_vertices(const Chunk& chunk);
  bool is_refused_and_absent(std::string_view vertex);
  void set_aside(const Batch& batch, const std::string& reason);
  void note_failed(std::string_view element);

  Ledger& ledger_;
  Link& link_;
  const TargetLimits& limits_;
  Pacer& pacer_;
  Scratch& scratch_;
  Journal& journal_;
  std::size_t memory_limit_bytes_;

  Checkpoint at_;
  std::uint64_t landed_ = 0;
  int setbacks_ = 0;
  std::set<std::string, std::less<>> failed_vertices_;
  // Whether the target lacks each, once it has been asked. Vertices are sent before edges.
  std::map<std::string, std::optional<bool>, std::less<>> refused_vertices_;
};

}  // namespace reknit
