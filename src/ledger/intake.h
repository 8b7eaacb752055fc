#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "core/archive.h"
#include "core/claim.h"
#include "core/mapping.h"
#include "core/sorter.h"
#include "ledger/catalog.h"
#include "reknit/report.h"

namespace reknit {

// A block's number in the run, and then the record's in the block: their source order.
enum class RecordId : std::uint64_t {};

// What one record says of one owner.
struct StagedRecord {
  enum class Part : std::uint8_t {
    content,
    fault,    // The record is invalid, and holds the owner back.
    witness,  // The record is invalid elsewhere. It only shows that the owner is not gone.
  };

  std::string_view owner;
  RecordId id{};
  Part part = Part::content;
  std::uint64_t line = 0;
  std::string_view order;
  std::string_view claims;

  static StagedRecord at(const SortedReader& reader);
};

// An invalid record as the ledger keeps it.
struct StoredRejection {
  std::string owner;  // Only a resource's id, if the record's key could not be read.
  std::string origin;
  std::uint64_t line = 0;
  Rejection rejection;
};

void fields(auto& archive, StoredRejection& stored) {
  archive(stored.owner, stored.origin, stored.line, stored.rejection.field, stored.rejection.reason,
          stored.rejection.value);
}

// A run's cast records, grouped by owner, and what became of each.
class Intake {
 public:
  struct Block {
    std::uint32_t number = 0;
    ResourceId resource{};
    std::string origin;
    std::vector<Outcome> outcomes;
    bool has_unreadable_key = false;
  };

  // One thread's way in.
  class Writer {
   public:
    Writer(Intake& intake, const Schema& schema);

    void add(Block& block, Ownership ownership, std::uint64_t line, const CastRecord& record);
    void flush();

   private:
    void add_elements(const Block& block, StagedRecord record, std::string& faulty_owner);
    void stage(ResourceId resource, std::string_view owner_key, const StagedRecord& record);

    const Schema& schema_;
    Sorter::Writer records_;
    Sorter::Writer rejections_;
    std::string key_;
    std::string value_;
    std::string claims_;
  };

  Intake(Scratch& scratch, bool can_be_saved);

  // Blocks are added in source order, by one thread at a time, and never move.
  Block& add_block(ResourceId resource, std::string origin);
  const std::deque<Block>& blocks() const { return blocks_; }
  const std::string& origin_of(RecordId record) const;

  // In order of owner, and then of record.
  SortedReader records() { return records_.read(); }
  // Packed StoredRejections, in order of owner and then of position. A key ends with a RecordId.
  SortedReader rejections() { return rejections_.read(); }

  // Gives the record this outcome, unless it has one that comes first.
  void mark(RecordId record, Outcome outcome);

  bool has_spilled() const { return records_.has_spilled(); }
  std::string save();
  void restore(std::string_view saved);

 private:
  std::deque<Block> blocks_;
  Sorter records_;
  Sorter rejections_;
};

inline constexpr int record_id_size = 8;

// Moves a reader of Intake::records() on to the owner. Returns whether it has records there.
bool skip_to_owner(SortedReader& records, std::string_view owner);

}  // namespace reknit
