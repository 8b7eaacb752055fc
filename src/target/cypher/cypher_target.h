#pragma once

#include <optional>
#include <string>
#include <vector>

#include "target/address.h"
#include "target/cypher/statements.h"
#include "target/target.h"

namespace reknit::cypher {

using Record = std::vector<Value>;

// A statement failed one of its own checks, and was undone.
class CheckFailed : public Error {
 public:
  CheckFailed() : Error(ErrorKind::internal, "a statement failed its check") {}
};

// What Neo4j and FalkorDB do alike. A server adds its connection, its indexes and its scans.
class CypherTarget : public Target {
 public:
  void check_names(const Schema& schema) const final;
  Checkpoint checkpoint() final;
  void apply(const Schema& schema, const Chunk& chunk, const Checkpoint& from,
             const Checkpoint& to) final;
  void finish(const Schema&) override {}
  bool has_vertices(const Schema& schema, VertexTypeId type) final;
  std::vector<std::optional<std::string>> find(const Schema& schema, VertexTypeId type,
                                               const std::vector<std::string>& keys) final;

 protected:
  CypherTarget(const Dialect& dialect, ServerAddress address);

  const ServerAddress& address() const { return address_; }

  // The one record of a statement that only reads. Nothing if the graph does not exist.
  virtual std::optional<Record> read(const Statement& statement) = 0;

  // A write is begun, sends statements ahead of their replies, and is committed when all are
  // received. After any throw it is abandoned.
  virtual void begin_write(bool is_first_ever) = 0;
  virtual void send(const Statement& statement) = 0;
  // The one record of the oldest statement that has not been received.
  virtual Record receive() = 0;
  virtual void commit() = 0;
  // Throws if some of the write may yet land.
  virtual void abandon() = 0;
  // No write has begun.
  virtual void before_applying(const Schema& /*schema*/, const Chunk& /*chunk*/) {}
  // Where each statement commits by itself, this comes before those that delete vertices, and no
  // reply is owed.
  virtual void before_deleting_vertices() {}

 private:
  // A statement that is yet to be built, and the rows of the epoch that it stands for.
  struct Step {
    std::size_t rows = 0;
    std::function<Statement(const std::optional<Move>&)> build;
    bool deletes_vertices = false;
  };

  // Returns the sum of the statements' counts.
  std::uint64_t write(const Statements& statements, const std::vector<Step>& steps,
                      const Move& move);
  void trim_hubs(const Statements& statements, const Chunk& chunk, const Checkpoint& at);
  [[noreturn]] void explain_failed_check(const Checkpoint& expected);

  const Dialect& dialect_;
  ServerAddress address_;
  // Where the last write that got no answer was going.
  std::optional<Checkpoint> unanswered_;
};

}  // namespace reknit::cypher
