#include "ledger/intake.h"

#include <algorithm>

#include "core/element.h"
#include "core/value.h"
#include "ledger/owner.h"

namespace reknit {
namespace {

constexpr int index_bits = 32;

}  // namespace

void fields(auto& archive, Intake::Block& block) {
  archive(block.number, block.resource, block.origin, block.outcomes, block.has_unreadable_key);
}

StagedRecord StagedRecord::at(const SortedReader& reader) {
  const std::string_view key = reader.key();
  const std::size_t owner_size = key.size() - record_id_size;
  ByteReader in(reader.value());
  return {key.substr(0, owner_size),
          RecordId{ByteReader(key.substr(owner_size)).fixed(record_id_size)},
          static_cast<Part>(in.byte()),
          in.varint(),
          in.sized(),
          in.rest()};
}

bool skip_to_owner(SortedReader& records, std::string_view owner) {
  while (records.valid() && records.key() < owner) records.next();
  return records.has_prefix(owner);
}

Intake::Writer::Writer(Intake& intake, const Schema& schema)
    : schema_(schema), records_(intake.records_), rejections_(intake.rejections_) {}

void Intake::Writer::add(Block& block, Ownership ownership, std::uint64_t line,
                         const CastRecord& record) {
  using Part = StagedRecord::Part;
  StagedRecord staged{
      .id = RecordId{std::uint64_t{block.number} << index_bits | block.outcomes.size()},
      .line = line,
      .claims = record.claims};
  const bool is_empty = ownership == Ownership::element && record.claims.empty();
  block.outcomes.push_back(record.rejection ? Outcome::invalid
                           : is_empty       ? Outcome::ignored
                                            : Outcome::unchanged);
  block.has_unreadable_key = block.has_unreadable_key || record.has_unreadable_key;

  std::string faulty_owner;
  if (ownership == Ownership::element) {
    staged.part = record.rejection ? Part::witness : Part::content;
    add_elements(block, staged, faulty_owner);
  } else if (!record.rejection) {
    staged.order = record.order;
    stage(block.resource, record.owner_key, staged);
  } else if (!record.has_unreadable_key) {
    staged.part = Part::fault;
    stage(block.resource, faulty_owner = record.owner_key, staged);
  }
  if (!record.rejection) return;

  const StoredRejection stored{make_owner_id(block.resource, faulty_owner), block.origin, line,
                               *record.rejection};
  key_ = stored.owner;
  if (faulty_owner.empty()) key_.push_back('\0');
  put_text(key_, block.origin);
  put_fixed(key_, line, 8);
  put_fixed(key_, index_of(staged.id), record_id_size);
  rejections_.add(key_, pack(stored));
}

// Each vertex that the record declares, and each edge, is an owner. An edge claims its own ends.
void Intake::Writer::add_elements(const Block& block, StagedRecord record,
                                  std::string& faulty_owner) {
  const StagedRecord::Part part = record.part;
  for_each_claim(record.claims, [&](Claim claim) {
    claims_.clear();
    if (is_edge(claim.element)) {
      const EdgeEnds ends = ends_of(schema_, claim.element);
      Claim first{ends.source, claim.has(claim::needs_source) ? claim::awaits : claim::creates};
      Claim second{ends.target, claim.has(claim::needs_target) ? claim::awaits : claim::creates};
      if (second.element < first.element) std::swap(first, second);
      if (second.element == first.element) {
        second.flags |= first.flags;
      } else {
        put_claim(claims_, first);
      }
      put_claim(claims_, second);
    } else if (claim.has(claim::declares)) {
      claim.flags &= ~(claim::awaits | claim::creates);
    } else {
      return;
    }
    put_claim(claims_, claim);
    record.claims = claims_;
    record.part = claim.has(claim::spoiled) ? StagedRecord::Part::fault : part;
    if (claim.has(claim::spoiled) && faulty_owner.empty()) faulty_owner = claim.element;
    stage(block.resource, claim.element, record);
  });
}

void Intake::Writer::stage(ResourceId resource, std::string_view owner_key,
                           const StagedRecord& record) {
  key_.clear();
  put_fixed(key_, index_of(resource), resource_id_size);
  key_.append(owner_key);
  put_fixed(key_, index_of(record.id), record_id_size);
  value_.assign(1, static_cast<char>(record.part));
  put_varint(value_, record.line);
  put_sized(value_, record.order);
  if (record.part == StagedRecord::Part::content) value_.append(record.claims);
  records_.add(key_, value_);
}

void Intake::Writer::flush() {
  records_.flush();
  rejections_.flush();
}

Intake::Intake(Scratch& scratch, bool can_be_saved)
    : records_(scratch, can_be_saved ? "records" : ""),
      rejections_(scratch, can_be_saved ? "rejections" : "") {}

Intake::Block& Intake::add_block(ResourceId resource, std::string origin) {
  const auto number = static_cast<std::uint32_t>(blocks_.size());
  return blocks_.emplace_back(Block{number, resource, std::move(origin)});
}

const std::string& Intake::origin_of(RecordId record) const {
  return blocks_[index_of(record) >> index_bits].origin;
}

void Intake::mark(RecordId record, Outcome outcome) {
  Block& block = blocks_[index_of(record) >> index_bits];
  Outcome& current = block.outcomes[static_cast<std::uint32_t>(record)];
  current = std::min(current, outcome);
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
