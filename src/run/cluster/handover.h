#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cast/caster.h"
#include "run/cluster/brief.h"
#include "run/cluster/wire.h"
#include "source/source.h"

namespace reknit::cluster {

// What the sieves let through. It holds a summary for each piece, and sorts the rest.
class Handover {
 public:
  // Throws the first error that a piece met.
  Handover(RowFeed& rows, std::vector<Reading> readings, Scratch& scratch);

  // Throws a `source` error unless each file was read, each piece was cast once, each record was
  // sifted once, and all that passed is here.
  void check_complete() const;
  std::uint64_t checksum_of_copy() const { return sifted_.copy; }

  const std::map<std::string, Summary>& summaries() const { return summaries_; }
  Sorter& unseen_owners() { return unseen_; }
  std::uint64_t unseen_count() const { return unseen_count_; }
  void add_notices(CastNotices& notices) const;

  // It has no blocks: when it is read, it puts the resource's records straight into the intake.
  // Read these in the order of the resources.
  std::unique_ptr<Source> source_for(std::size_t resource, const Binding& binding, Intake& intake);

  // By the resource's place. The second is known once its source has been read.
  std::map<std::size_t, RecordCounts> read;
  std::map<std::size_t, RecordCounts> passed;

 private:
  class ResourceSource;

  void take(const Row& row);
  void take_summary(const Row& row);
  void count_lines();
  void stage(std::size_t resource, const Binding& binding, Intake& intake);
  const Reading& reading_of(std::string_view piece) const;

  std::vector<Reading> readings_;
  std::map<std::string, Summary> summaries_;  // By piece. Their `lines` become those before them.
  Sorter records_;                            // By place.
  std::optional<SortedReader> next_record_;
  Sorter unseen_;
  std::uint64_t unseen_count_ = 0;
  Sums sifted_;
  Closing closed_;      // The sum of the tasks' closings.
  Closing summarized_;  // What it should be, by the summaries that are here.
  bool has_doubled_piece_ = false;
  std::uint64_t cast_checksum_ = 0;
  std::uint64_t received_checksum_ = 0;
};

}  // namespace reknit::cluster
