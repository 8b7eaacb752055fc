#include "ledger/intake_writer.h"

#include <map>

#include "core/claim_digest.h"
#include "core/lookup.h"
#include "core/properties.h"
#include "ledger/owner.h"
#include "ledger/versions.h"

namespace reknit {
namespace {

using Part = StagedRecord::Part;

// Edge types whose id properties have one name share their ids.
std::string id_element_of(const Schema& schema, std::string_view edge) {
  const EdgeType& type = schema[EdgeTypeId{type_of(edge)}];
  std::string element = {edge_id_mark, 0, 0};
  put_text(element, type.property(*type.id).name);
  ByteReader key(key_of(edge));
  take_key(key, schema[type.source]);
  take_key(key, schema[type.target]);
  return element.append(key.rest());
}

bool is_reversed(const Schema& schema, std::string_view edge, std::string_view other) {
  const EdgeEnds ends = ends_of(schema, edge);
  const EdgeEnds other_ends = ends_of(schema, other);
  return ends.source == other_ends.target && ends.target == other_ends.source;
}

}  // namespace

IntakeWriter::IntakeWriter(Intake& intake, const Catalog& catalog)
    : intake_(intake),
      catalog_(catalog),
      edge_id_holder_(catalog.find_resource(edge_id_resource_name)),
      records_(intake.records_),
      rejections_(intake.rejections_),
      unnumbered_versions_(intake.unnumbered_versions_) {}

RecordId IntakeWriter::add(Intake::Block& block, std::uint64_t line, const CastRecord& record,
                           const Extras& extras) {
  const RecordId id = Intake::next_id(block);
  const bool is_empty =
      record.is_skipped || (block.ownership == Ownership::element && record.claims.empty());
  block.outcomes.push_back(record.rejection ? Outcome::invalid
                           : is_empty       ? Outcome::ignored
                                            : Outcome::unchanged);
  if (intake_.keeps_ == Intake::Keeps::lines) block.lines.push_back(line);
  if (record.is_skipped) return id;
  // The version that an invalid record was meant to be cannot be known.
  const bool is_unknown_version =
      record.has_blank_version && record.rejection && block.ownership == Ownership::element;
  block.has_unreadable_key =
      block.has_unreadable_key || record.has_unreadable_key || is_unknown_version;
  if (!record.has_blank_version || record.rejection) {
    add_to_owners(block, id, line, record, extras);
    return id;
  }

  // Runs may read two owners apart, so their records are never identical.
  const std::uint64_t maker = hash_of(record.owner_key, hash_of(catalog_[block.resource].name));
  const Digest content = content_of_claims(catalog_.schema, record.claims, maker);
  if (extras.log_position) {
    CastRecord numbered = record;
    fill_version_ids(numbered.claims, content, *extras.log_position);
    add_to_owners(block, id, line, numbered, {extras.kept_fields});
    return id;
  }
  key_ = bytes_of(content);
  put_fixed(key_, index_of(id), record_id_size);
  unnumbered_versions_.add(key_, pack(line, record.owner_key, record.order, record.claims,
                                      std::string(extras.kept_fields)));
  return id;
}

bool IntakeWriter::add_if_known(Intake::Block& block, std::uint64_t line, const TextDigest& text,
                                KnownTexts& texts) {
  if (!texts.recognise(text, Intake::next_id(block), line)) return false;
  add_event(block, Outcome::unchanged);
  if (intake_.keeps_ == Intake::Keeps::lines) block.lines.push_back(line);
  ++block.known_records;
  return true;
}

RecordId IntakeWriter::add_event(Intake::Block& block, Outcome outcome) {
  const RecordId id = Intake::next_id(block);
  block.outcomes.push_back(outcome);
  return id;
}

void IntakeWriter::remove_owner(const Intake::Block& block, RecordId event,
                                std::string_view owner_key, std::string_view kept_fields) {
  stage(block.resource, owner_key, {.id = event, .kept_fields = kept_fields});
}

void IntakeWriter::ignore(Intake::Block& block, std::uint64_t line) {
  block.outcomes.push_back(Outcome::ignored);
  if (intake_.keeps_ == Intake::Keeps::lines) block.lines.push_back(line);
}

void IntakeWriter::number_versions() {
  Digest previous{};
  std::uint64_t earlier = 0;
  CastRecord record;
  for (SortedReader waiting = intake_.unnumbered_versions_.read(); waiting.valid();
       waiting.next()) {
    Digest content;
    waiting.key().copy(content.data(), content.size());
    const RecordId id{ByteReader(waiting.key().substr(content.size())).fixed(record_id_size)};
    earlier = content == previous && !intake_.replaces_earlier(id) ? earlier + 1 : 0;
    previous = content;
    std::uint64_t line = 0;
    std::string kept_fields;
    Unpacker{waiting.value()}(line, record.owner_key, record.order, record.claims, kept_fields);
    fill_version_ids(record.claims, content, earlier);
    add_to_owners(intake_.block_of(id), id, line, record, {kept_fields});
  }
  flush();
}

void IntakeWriter::add_to_owners(const Intake::Block& block, RecordId id, std::uint64_t line,
                                 const CastRecord& record, const Extras& extras) {
  StagedRecord staged{.id = id, .line = line, .claims = record.claims};
  if (edge_id_holder_) staged.claims = split_off_edge_ids(staged, !record.rejection);

  staged.kept_fields = extras.kept_fields;
  std::string faulty_owner;
  if (block.ownership == Ownership::element) {
    staged.part = record.rejection ? Part::witness : Part::content;
    faulty_owner = add_elements(block.resource, staged);
  } else if (!record.rejection) {
    staged.order = record.order;
    // The owners of edges' ids must hear from the record in every run.
    if (!edge_id_holder_ || staged.claims == record.claims) staged.text = extras.text;
    stage(block.resource, record.owner_key, staged);
  } else if (!record.has_unreadable_key) {
    staged.part = Part::fault;
    stage(block.resource, faulty_owner = record.owner_key, staged);
  }
  if (!record.rejection) return;
  add_rejection(id, {make_owner_id(block.resource, faulty_owner), Outcome::invalid, block.origin,
                     line, *record.rejection});
}

void IntakeWriter::add_staged(const StagedRecord& record) {
  stage(resource_of(record.owner), record.owner.substr(resource_id_size), record);
}

void IntakeWriter::add_rejection(RecordId record, const StoredRejection& stored) {
  rejections_.add(stored.sort_key(record), pack(stored));
}

// Hands each edge that has an id to the id's owner. Returns the claims with the ids in their place.
std::string_view IntakeWriter::split_off_edge_ids(StagedRecord record, bool is_valid) {
  const Digest whole_record = digest_of(record.claims);
  record.order = bytes_of(whole_record);
  std::multimap<std::string, Claim> mirrors;
  for_each_claim(record.claims, [&](const Claim& claim) {
    if (claim.has(claim::mirrors))
      mirrors.emplace(id_element_of(catalog_.schema, claim.element), claim);
  });
  for_each_claim(record.claims, [&](const Claim& claim) {
    if (!is_edge(claim.element) || !catalog_.schema[EdgeTypeId{type_of(claim.element)}].id) {
      return claim_set_.add(claim.element, claim.flags, claim.properties);
    }
    const std::string id = id_element_of(catalog_.schema, claim.element);
    claim_set_.add(id, claim::declares | (claim.flags & claim::spoiled));
    if (claim.has(claim::mirrors)) return;
    add_edge_with_ends(claim);
    for (auto [mirror, last] = mirrors.equal_range(id); mirror != last; ++mirror) {
      if (is_reversed(catalog_.schema, claim.element, mirror->second.element))
        add_edge_with_ends(mirror->second);
    }
    edge_claims_.pack(claims_);
    record.claims = claims_;
    if (is_valid) stage(*edge_id_holder_, key_of(id), record);
  });
  claim_set_.pack(claims_with_ids_);
  return claims_with_ids_;
}

// Each vertex that the record declares, and each edge, is an owner. Returns the first with a fault.
std::string IntakeWriter::add_elements(ResourceId resource, StagedRecord record) {
  std::string faulty_owner;
  const Part part = record.part;
  for_each_claim(record.claims, [&](Claim claim) {
    if (is_edge(claim.element)) {
      add_edge_with_ends(claim);
      edge_claims_.pack(claims_);
    } else if (claim.has(claim::declares | claim::attached)) {
      if (!claim.has(claim::attached)) claim.flags &= ~(claim::awaits | claim::creates);
      claims_.clear();
      put_claim(claims_, claim);
    } else {
      return;
    }
    record.claims = claims_;
    record.part = claim.has(claim::spoiled) ? Part::fault : part;
    if (claim.has(claim::spoiled) && faulty_owner.empty()) faulty_owner = claim.element;
    stage(resource, claim.element, record);
  });
  return faulty_owner;
}

// An edge that is its own owner claims for itself all the vertices that it needs.
void IntakeWriter::add_edge_with_ends(const Claim& edge) {
  const EdgeEnds ends = ends_of(catalog_.schema, edge.element);
  edge_claims_.add(ends.source, edge.has(claim::needs_source) ? claim::awaits : claim::creates);
  edge_claims_.add(ends.target, edge.has(claim::needs_target) ? claim::awaits : claim::creates);
  for (PropertyReader property(edge.properties); edge.has(claim::borrows) && property.valid();
       property.next()) {
    if (const auto borrowed = as_borrowed(property.value()))
      edge_claims_.add(borrowed->lookup, claim::awaits);
  }
  edge_claims_.add(edge.element, edge.flags, edge.properties);
}

void IntakeWriter::stage(ResourceId resource, std::string_view owner_key,
                         const StagedRecord& record) {
  key_.clear();
  put_fixed(key_, index_of(resource), resource_id_size);
  key_.append(owner_key);
  put_fixed(key_, index_of(record.id), record_id_size);
  value_.assign(1, static_cast<char>(record.part));
  put_varint(value_, record.line);
  put_sized(value_, record.order);
  put_sized(value_, record.kept_fields);
  put_sized(value_, record.text);
  if (record.part == Part::content) value_.append(record.claims);
  records_.add(key_, value_);
}

void IntakeWriter::flush() {
  records_.flush();
  rejections_.flush();
  unnumbered_versions_.flush();
}

}  // namespace reknit
