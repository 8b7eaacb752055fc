#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ledger/intake.h"
#include "ledger/known_texts.h"

namespace reknit {

// One thread's way into an intake. It decides which owners a record speaks for.
class IntakeWriter {
 public:
  IntakeWriter(Intake& intake, const Catalog& catalog);

  // What a record brings beside its claims.
  struct Extras {
    std::string_view kept_fields;
    std::optional<std::uint64_t> log_position;  // That of an event, which names its versions.
    std::string_view text;                      // Its TextDigest, if it may be known by that.
  };

  RecordId add(Intake::Block& block, std::uint64_t line, const CastRecord& record,
               const Extras& extras);
  bool add_if_known(Intake::Block& block, std::uint64_t line, const TextDigest& text,
                    KnownTexts& texts);
  // An event that has no row.
  RecordId add_event(Intake::Block& block, Outcome outcome);
  void remove_owner(const Intake::Block& block, RecordId event, std::string_view owner_key,
                    std::string_view kept_fields = {});
  void ignore(Intake::Block& block, std::uint64_t line);
  // These take what another intake held of a record, once add_event() has given it an id here.
  void add_staged(const StagedRecord& record);
  void add_rejection(RecordId record, const StoredRejection& stored);
  void flush();

  // Adds the records that waited for their version ids, and flushes.
  void number_versions();

 private:
  void add_to_owners(const Intake::Block& block, RecordId id, std::uint64_t line,
                     const CastRecord& record, const Extras& extras);
  std::string_view split_off_edge_ids(StagedRecord record, bool is_valid);
  std::string add_elements(ResourceId resource, StagedRecord record);
  void add_edge_with_ends(const Claim& edge);
  void stage(ResourceId resource, std::string_view owner_key, const StagedRecord& record);

  Intake& intake_;
  const Catalog& catalog_;
  std::optional<ResourceId> edge_id_holder_;
  Sorter::Writer records_;
  Sorter::Writer rejections_;
  Sorter::Writer unnumbered_versions_;

  std::string key_;
  std::string value_;
  std::string claims_;
  ClaimSet claim_set_;
  ClaimSet edge_claims_;
  std::string claims_with_ids_;
};

}  // namespace reknit
