#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/chunk.h"
#include "core/schema.h"
#include "core/value.h"
#include "reknit/error.h"

namespace reknit {

// A vertex or an edge as a target holds it.
struct StoredElement {
  std::string key;  // As in a Row.
  // All that are not null and not in the key, whoever wrote them.
  std::vector<std::pair<std::string, Value>> properties;
};

using ElementVisitor = std::function<void(const StoredElement&)>;
// Gives an epoch's next chunk, which lasts until the next call and is empty at the end.
using ChunkSource = std::function<Chunk()>;

// The target refused rows for what they hold. Fewer rows may pass.
class ContentRefused : public Error {
 public:
  explicit ContentRefused(const std::string& reason) : Error(ErrorKind::target, reason) {}
};

// A graph store that follows the ledger. Used by one thread at a time. It connects when it is
// first needed and again after a failure, and it does not retry: the caller does, for `transient`
// errors. A call that only reads creates nothing, and treats a missing store as an empty one.
class Target {
 public:
  virtual ~Target() = default;

  virtual TargetLimits limits() const = 0;
  // Throws a `manifest` error that names any type or property which this target cannot hold.
  virtual void check_names(const Schema& schema) const = 0;

  virtual Checkpoint checkpoint() = 0;
  // Offers a whole epoch, which ends at `end`, to a target that has no checkpoint and may have a
  // faster way to begin. Returns how many leading rows have landed, with their checkpoint; after
  // a throw, checkpoint() tells. Whatever was prepared before those rows must be prepared again.
  virtual std::uint64_t seed(const Schema& /*schema*/, const ChunkSource& /*rows*/,
                             const Checkpoint& /*end*/, std::size_t /*memory_limit_bytes*/) {
    return 0;
  }
  // Creates what rows of the types that are not replaced need. Safe to repeat.
  virtual void prepare(const Schema& schema) = 0;
  // Applies the chunk and moves the checkpoint, which must be at `from`, on to `to`. If it is
  // elsewhere, throws a `guard` error. After any throw some leading rows may have landed, and
  // checkpoint() tells how many.
  virtual void apply(const Schema& schema, const Chunk& chunk, const Checkpoint& from,
                     const Checkpoint& to) = 0;
  // Where the store has transactions of any size, all that `writes` does lands at once or not at
  // all.
  virtual void as_one(const std::function<void()>& writes) { writes(); }
  // Does what is cheaper after an epoch's rows than before them. Safe to repeat.
  virtual void finish(const Schema& schema) = 0;

  virtual bool has_vertices(const Schema& schema, VertexTypeId type) = 0;
  // For each key: nothing if there is no such vertex, or else its `sync_hash`, empty for none.
  virtual std::vector<std::optional<std::string>> find(const Schema& schema, VertexTypeId type,
                                                       const std::vector<std::string>& keys) = 0;
  // These visit in any order and in bounded memory, and skip elements that lack a key.
  virtual void scan(const Schema& schema, VertexTypeId type, const ElementVisitor& visit) = 0;
  virtual void scan(const Schema& schema, EdgeTypeId type, const ElementVisitor& visit) = 0;
};

}  // namespace reknit
