#include "run/cluster/handover.h"

#include <charconv>
#include <utility>

#include "core/text.h"
#include "ledger/intake_writer.h"

namespace reknit::cluster {
namespace {

std::size_t share_of(std::string_view piece) {
  return ByteReader(piece).fixed(4);
}

// A message may start with a position in its piece.
std::string with_lines_before(const std::string& message, const std::string& origin,
                              std::uint64_t lines) {
  if (!message.starts_with(origin + ":")) return message;
  std::uint64_t line = 0;
  const auto [rest, error] =
      std::from_chars(message.data() + origin.size() + 1, message.data() + message.size(), line);
  return error == std::errc() ? position_of(origin, lines + line) + rest : message;
}

}  // namespace

class Handover::ResourceSource final : public Source {
 public:
  ResourceSource(Handover& handover, std::size_t resource, const Binding& binding, Intake& intake)
      : handover_(handover), resource_(resource), binding_(binding), intake_(intake) {}

  std::unique_ptr<Block> next_block() override {
    if (!std::exchange(is_read_, true)) handover_.stage(resource_, binding_, intake_);
    return nullptr;
  }

  std::uint64_t size_bytes() const override { return 0; }
  std::string stamp() const override { return {}; }
  std::string version() const override {
    return counted(handover_.read[resource_].read(), "record");
  }

 private:
  Handover& handover_;
  std::size_t resource_;
  const Binding& binding_;
  Intake& intake_;
  bool is_read_ = false;
};

Handover::Handover(RowFeed& rows, std::vector<Reading> readings, Scratch& scratch)
    : readings_(std::move(readings)), records_(scratch), unseen_(scratch) {
  while (const std::optional<RowBatch> batch = rows.next()) {
    for (std::size_t index = 0; index < batch->size(); ++index) take((*batch)[index]);
  }
  count_lines();
  for (const Reading& reading : readings_) read.try_emplace(reading.resource);
  for (const auto& [piece, summary] : summaries_) {
    const Reading& reading = reading_of(piece);
    if (summary.failure) {
      throw Error(*summary.failure,
                  with_lines_before(summary.failure_message, reading.origin, summary.lines));
    }
    for (std::size_t outcome = 0; outcome < outcome_names.size(); ++outcome)
      read[reading.resource].by_outcome.at(outcome) += summary.records.by_outcome.at(outcome);
  }
}

void Handover::take(const Row& row) {
  const Kind kind = kind_of(row);
  if (kind == Kind::summary) {
    take_summary(row);
  } else if (kind == Kind::closing) {
    received_checksum_ += checksum_of(row);
    const auto closing = unpack<Closing>(row.body.substr(1));
    closed_ = {closed_.pieces + closing.pieces, closed_.checksum + closing.checksum};
  } else if (kind == Kind::sums) {
    const auto sums = unpack<Sums>(row.body.substr(1));
    sifted_ = {sifted_.copy + sums.copy, sifted_.cast + sums.cast, sifted_.passed + sums.passed};
  } else if (kind == Kind::unseen) {
    received_checksum_ += checksum_of(row);
    unseen_.add(row.key, {});
    ++unseen_count_;
  } else {
    received_checksum_ += checksum_of(row);
    std::string value;
    put_sized(value, row.key);
    records_.add(row.place, value.append(row.body));
  }
}

void Handover::take_summary(const Row& row) {
  auto summary = unpack<Summary>(row.body.substr(1));
  cast_checksum_ += summary.checksum;
  if (!summary.is_trial) {
    received_checksum_ += checksum_of(row);
    summarized_.add(row);
  }
  if (!summaries_.emplace(row.place, std::move(summary)).second) has_doubled_piece_ = true;
}

void Handover::count_lines() {
  std::vector<std::uint64_t> lines(readings_.size());
  for (auto& [piece, summary] : summaries_) {
    std::uint64_t& before = lines.at(share_of(piece));
    before += std::exchange(summary.lines, before);
  }
}

void Handover::check_complete() const {
  if (has_doubled_piece_) {
    throw Error(ErrorKind::source,
                "the cluster gave two results for one piece of a source; nothing was written",
                "run again; if the source is a frame, write it to files first");
  }
  if (sifted_.cast != cast_checksum_ || sifted_.passed != received_checksum_ ||
      closed_ != summarized_) {
    throw Error(ErrorKind::source,
                "the cluster lost or changed records between two of its steps; nothing was written",
                "a task that is tried again must read the same rows in the same order, so write "
                "such a frame to files first; and all machines must see the same copy_dir");
  }
  std::vector<bool> is_read(readings_.size());
  for (const auto& entry : summaries_) is_read.at(share_of(entry.first)) = true;
  for (std::size_t share = 0; share < readings_.size(); ++share) {
    // A frame has its trial, but a table with no rows has no piece.
    if (is_read[share] || readings_[share].way == Share::Way::table) continue;
    throw Error(ErrorKind::source,
                readings_[share].origin + ": the cluster did not read it; nothing was written",
                "check that all its machines see this file");
  }
}

void Handover::add_notices(CastNotices& notices) const {
  std::uint64_t block = 0;
  for (const auto& [piece, summary] : summaries_) {
    if (summary.untyped_keys.empty()) continue;  // It cast nothing.
    CastNotices more{.untyped_keys = summary.untyped_keys};
    for (const Summary::Notice& notice : summary.skipped_scalars)
      more.skipped_scalars[notice.text] = notice.count;
    for (const Summary::Notice& notice : summary.incidents) {
      more.incidents[notice.text] = {notice.count, block, summary.lines + notice.line,
                                     reading_of(piece).origin};
    }
    notices.merge(more);
    ++block;
  }
}

std::unique_ptr<Source> Handover::source_for(std::size_t resource, const Binding& binding,
                                             Intake& intake) {
  return std::make_unique<ResourceSource>(*this, resource, binding, intake);
}

void Handover::stage(std::size_t resource, const Binding& binding, Intake& intake) {
  const ResourcePlan& plan = binding.plan.resources[resource];
  // Also where nothing passed, the ledger must hear that the file was read.
  for (const Reading& reading : readings_) {
    if (reading.resource == resource) intake.add_block(plan.id, plan.ownership, reading.origin);
  }
  SortedReader& rows = next_record_ ? *next_record_ : next_record_.emplace(records_.read());
  IntakeWriter writer(intake, binding.catalog);
  RecordCounts& counts = passed[resource];
  for (const auto& [piece, summary] : summaries_) {
    if (reading_of(piece).resource != resource) continue;
    Intake::Block& block = intake.add_block(plan.id, plan.ownership, reading_of(piece).origin);
    block.has_unreadable_key = summary.has_unreadable_key;
    std::string place;
    RecordId id{};
    for (; rows.has_prefix(piece); rows.next()) {
      ByteReader in(rows.value());
      const Row row{in.sized(), rows.key(), in.rest()};
      if (row.place != place) {
        place.assign(row.place);
        id = writer.add_event(block, outcome_in(row));
        ++counts[outcome_in(row)];
      }
      if (kind_of(row) == Kind::staged) {
        StagedRecord record = staged_in(row);
        record.id = id;
        record.line += summary.lines;
        writer.add_staged(record);
      } else {
        auto stored = unpack<StoredRejection>(row.body.substr(2));
        stored.origin = block.origin;
        stored.line += summary.lines;
        writer.add_rejection(id, stored);
      }
    }
  }
  writer.flush();
  if (rows.valid()) return;
  // The later stages need the memory.
  next_record_.reset();
  records_.clear();
}

const Reading& Handover::reading_of(std::string_view piece) const {
  return readings_.at(share_of(piece));
}

}  // namespace reknit::cluster
