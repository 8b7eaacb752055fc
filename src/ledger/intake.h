#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "core/archive.h"
#include "core/claim.h"
#include "core/mapping.h"
#include "core/position.h"
#include "core/sorter.h"
#include "ledger/catalog.h"
#include "reknit/report.h"

namespace reknit {

class KnownTexts;

// A block's number in the run, and then the record's in the block: their source order.
enum class RecordId : std::uint64_t {};
inline constexpr int record_id_size = 8;

// What one record says of one owner.
struct StagedRecord {
  enum class Part : std::uint8_t {
    content,  // With no claims, that of a change event which removes the owner.
    fault,    // The record is invalid, and holds the owner back.
    witness,  // The record is invalid elsewhere. It only shows that the owner is not gone.
    known,    // Its text is the owner's stored one, so its content is too. It was not cast.
  };

  std::string_view owner;
  RecordId id{};
  Part part = Part::content;
  std::uint64_t line = 0;
  std::string_view order;  // For the owner of an edge's id: a digest of the whole record.
  std::string_view kept_fields;
  std::string_view text;  // As in Owner.
  std::string_view claims;

  static StagedRecord at(const SortedReader& reader);
};

// An invalid or conflicting record as the ledger keeps it.
struct StoredRejection {
  std::string owner;  // Only a resource's id, if the record holds no owner back.
  Outcome outcome = Outcome::invalid;
  std::string origin;
  std::uint64_t line = 0;
  Rejection rejection;

  std::string sort_key(RecordId record) const;
};

void fields(auto& archive, StoredRejection& stored) {
  archive(stored.owner, stored.outcome, stored.origin, stored.line, stored.rejection.field,
          stored.rejection.reason, stored.rejection.value);
}

// A row of the ledger's table has, after the rejection, the epoch that first had it so.
inline std::uint64_t epoch_of_rejection(std::string_view row) {
  Unpacker unpacker(row);
  StoredRejection stored;
  unpacker(stored);
  return unpacker.in.varint();
}

// A run's cast records, grouped by owner, and what became of each. IntakeWriters fill it.
class Intake {
 public:
  struct Block {
    std::uint32_t number = 0;
    ResourceId resource{};
    Ownership ownership{};
    std::string origin;
    std::vector<Outcome> outcomes;
    std::vector<std::uint64_t> lines;  // Only if the intake keeps them.
    bool has_unreadable_key = false;
    std::uint32_t known_records = 0;
    LogTraits log;  // Not saved, since a log has no stamp.
  };

  enum class Keeps : std::uint8_t { nothing, lines, files_to_save };
  Intake(Scratch& scratch, Keeps keeps);

  // Blocks are added in source order, by one thread at a time, and never move.
  Block& add_block(ResourceId resource, Ownership ownership, std::string origin);
  void take_recognised(KnownTexts&& texts);
  // Call when every writer is flushed.
  void close(const Catalog& catalog);

  const std::deque<Block>& blocks() const { return blocks_; }
  const std::string& origin_of(RecordId record) const { return block_of(record).origin; }
  ResourceId resource_of(RecordId record) const { return block_of(record).resource; }
  bool replaces_earlier(RecordId record) const { return block_of(record).log.replaces_earlier; }
  bool is_event(RecordId record) const { return block_of(record).log.is_events; }
  Outcome outcome_of(RecordId record) const;

  // In order of owner, and then of record.
  SortedReader records() { return records_.read(); }
  // Packed StoredRejections, by their sort keys.
  SortedReader rejections() { return rejections_.read(); }

  // Gives the record this outcome, unless it has one that comes first.
  void mark(RecordId record, Outcome given);
  // Whatever the record's owners changed, an identical record before it did that.
  void mark_as_repeat(RecordId record);
  void add_conflict(const StagedRecord& record, Rejection rejection);

  std::uint64_t known_records() const;
  // What fits in memory is read again faster than it is saved. And the ledger may move on from what
  // it knew of a text.
  bool is_worth_saving() const {
    return keeps_ == Keeps::files_to_save && records_.has_spilled() && known_records() == 0;
  }
  std::string save();
  void restore(std::string_view saved);

 private:
  friend class IntakeWriter;

  static RecordId next_id(const Block& block);
  const Block& block_of(RecordId record) const;
  Outcome& outcome(RecordId record);

  Keeps keeps_;
  std::deque<Block> blocks_;
  Sorter records_;
  Sorter rejections_;
  Sorter unnumbered_versions_;
};

// Moves a reader of Intake::records() on to the owner. Returns whether it has records there.
bool skip_to_owner(SortedReader& records, std::string_view owner);

}  // namespace reknit
