#include "ledger/intake.h"

#include <algorithm>

#include "core/value.h"
#include "ledger/intake_writer.h"
#include "ledger/known_texts.h"
#include "ledger/owner.h"

namespace reknit {
namespace {

constexpr int index_bits = 32;

}  // namespace

void fields(auto& archive, Intake::Block& block) {
  archive(block.number, block.resource, block.ownership, block.origin, block.outcomes,
          block.has_unreadable_key);
}

StagedRecord StagedRecord::at(const SortedReader& reader) {
  const std::string_view key = reader.key();
  const std::size_t owner_size = key.size() - record_id_size;
  ByteReader in(reader.value());
  const std::string_view owner = key.substr(0, owner_size);
  const RecordId id{ByteReader(key.substr(owner_size)).fixed(record_id_size)};
  const auto part = static_cast<Part>(in.byte());
  if (part == Part::known) return {owner, id, part, in.fixed(8)};
  return {owner, id, part, in.varint(), in.sized(), in.sized(), in.sized(), in.rest()};
}

std::string StoredRejection::sort_key(RecordId record) const {
  std::string key = owner;
  if (owner.size() == resource_id_size) key.push_back('\0');
  put_text(key, origin);
  put_fixed(key, line, 8);
  put_fixed(key, index_of(record), record_id_size);
  return key;
}

bool skip_to_owner(SortedReader& records, std::string_view owner) {
  while (records.valid() && records.key() < owner) records.next();
  return records.has_prefix(owner);
}

Intake::Intake(Scratch& scratch, Keeps keeps)
    : keeps_(keeps),
      records_(scratch, keeps == Keeps::files_to_save ? "records" : ""),
      rejections_(scratch, keeps == Keeps::files_to_save ? "rejections" : ""),
      unnumbered_versions_(scratch) {}

Intake::Block& Intake::add_block(ResourceId resource, Ownership ownership, std::string origin) {
  const auto number = static_cast<std::uint32_t>(blocks_.size());
  return blocks_.emplace_back(Block{number, resource, ownership, std::move(origin)});
}

void Intake::take_recognised(KnownTexts&& texts) {
  if (std::string entries = std::move(texts).take_records(); !entries.empty())
    records_.add_run(std::move(entries));
}

void Intake::close(const Catalog& catalog) {
  IntakeWriter(*this, catalog).number_versions();
  unnumbered_versions_.clear();
}

RecordId Intake::next_id(const Block& block) {
  return RecordId{std::uint64_t{block.number} << index_bits | block.outcomes.size()};
}

const Intake::Block& Intake::block_of(RecordId record) const {
  return blocks_[index_of(record) >> index_bits];
}

Outcome& Intake::outcome(RecordId record) {
  return blocks_[index_of(record) >> index_bits].outcomes[static_cast<std::uint32_t>(record)];
}

Outcome Intake::outcome_of(RecordId record) const {
  return block_of(record).outcomes[static_cast<std::uint32_t>(record)];
}

void Intake::mark(RecordId record, Outcome given) {
  outcome(record) = std::min(outcome(record), given);
}

void Intake::mark_as_repeat(RecordId record) {
  if (outcome(record) == Outcome::applied) outcome(record) = Outcome::unchanged;
}

void Intake::add_conflict(const StagedRecord& record, Rejection rejection) {
  mark(record.id, Outcome::conflict);
  const StoredRejection stored{make_owner_id(resource_of(record.id)), Outcome::conflict,
                               origin_of(record.id), record.line, std::move(rejection)};
  rejections_.add(stored.sort_key(record.id), pack(stored));
}

std::uint64_t Intake::known_records() const {
  std::uint64_t count = 0;
  for (const Block& block : blocks_) count += block.known_records;
  return count;
}

std::string Intake::save() {
  Packer packer;
  records_.save(packer.bytes);
  rejections_.save(packer.bytes);
  for (const Block& block : blocks_) packer(block);
  return std::move(packer.bytes);
}

void Intake::restore(std::string_view saved) {
  Unpacker unpacker(saved);
  records_.restore(unpacker.in);
  rejections_.restore(unpacker.in);
  while (!unpacker.in.done()) unpacker(blocks_.emplace_back());
}

}  // namespace reknit
