#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "ledger/compare.h"
#include "ledger/plan.h"
#include "run/journal.h"
#include "target/target.h"

namespace reknit {

// The way to the target, and the one place that tries again after a transient failure.
class Link final : public GraphProbe {
 public:
  Link(Target& target, double retry_seconds, Journal& journal)
      : target_(target), patience_(retry_seconds), journal_(journal) {}

  Target& target() { return target_; }

  // Calls the attempt until it returns, waiting longer after each failure. When patience runs out,
  // the last failure becomes a `target` error.
  void persist(const std::function<void()>& attempt);
  // Renews the patience.
  void note_progress();
  bool has_any_vertex(const Schema& schema);
  void prepare(const Schema& schema);

  // A stream's epochs need not each look at the tables and indexes, until the target fails.
  bool is_prepared_for(const Schema& schema) const;
  void note_prepared(const Schema& schema);
  void forget_prepared() { prepared_schema_.clear(); }

  Checkpoint checkpoint();
  bool has_vertices(const Schema& schema, VertexTypeId type) override;
  std::vector<std::optional<std::string>> find(const Schema& schema, VertexTypeId type,
                                               const std::vector<std::string>& keys) override;
  void scan_vertices(const Schema& schema, VertexTypeId type, const std::function<void()>& restart,
                     const VertexVisitor& visit) override;
  // Visits each element of each type. After a failure it calls `restart` and begins again.
  void scan(const Schema& schema, const std::function<void()>& restart,
            const std::function<void(std::string_view element, const NamedValues&)>& visit);
  void copy(const Schema& schema, TargetCopy& into);

 private:
  using Seconds = std::chrono::duration<double>;

  Target& target_;
  Seconds patience_;
  Journal& journal_;
  std::string prepared_schema_;
  bool has_answered_ = false;
  std::optional<std::chrono::steady_clock::time_point> first_failure_;
};

}  // namespace reknit
