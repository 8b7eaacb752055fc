#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "ledger/intake_writer.h"
#include "run/follow/recent_rows.h"
#include "run/follow/row_caster.h"
#include "run/writer.h"
#include "source/events/event.h"

namespace reknit::follow {

// The manifest as it is bound to the ledger, with a caster for each resource. It lasts for many
// epochs.
class Casting {
 public:
  Casting(Writer& writer, Warn warn);

  RowCaster& caster_of(std::size_t resource);
  void warn_of_notices() const;

  Binding binding;
  Relations relations;
  Catalog catalog;  // The casters' own, since records may add edge types.

 private:
  TargetLimits limits_;
  Warn warn_;
  std::vector<std::unique_ptr<RowCaster>> casters_;
};

// The events of one epoch, in commit order, on their way into its intake.
class Batch {
 public:
  Batch(Writer& writer, Casting& casting, std::size_t memory_bytes);

  void add(const events::Event& event, std::size_t resource);
  // Whether more would hardly fit in memory, or in one transaction of the target.
  bool is_full() const;
  // Works the epoch out. Nothing can be added after that.
  void work_out(std::optional<Epoch>& epoch);

 private:
  // One resource's part.
  struct Lane {
    Intake::Block* block = nullptr;
    std::uint64_t truncates = 0;
    // The last row that went, which a changed key gives its unchanged values.
    std::string departed_owner;
    RowState departed;
    std::uint64_t departed_with = 0;
  };
  // The event in hand.
  struct Step {
    const events::Event& event;
    ResourcePlan& plan;
    Lane& lane;
    RowCaster& caster;
    std::uint64_t transaction;  // 0 if the stream does not tell.
    bool is_append_only;        // It makes versions, and no key finds them.
  };

  void add_row(const Step& step);
  void add_removal(const Step& step);
  void reject(const Step& step, Rejection rejection);
  void fill_unchanged(const Step& step, std::string_view owner, bool has_moved);
  // Returns whether the key is left with no row.
  bool depart(const Step& step, std::string_view owner);
  RecentRow& recent(const Step& step, std::string_view owner);
  std::optional<std::string> fields_of(const Step& step, std::string_view owner,
                                       const RowState& state) const;

  Writer& writer_;
  Casting& casting_;
  EpochPlan plan_;
  Intake intake_;
  IntakeWriter staged_;
  RecentRows recent_;
  std::vector<Lane> lanes_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
  std::string row_;
  std::string recent_key_;
};

}  // namespace reknit::follow
