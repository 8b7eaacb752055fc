#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/archive.h"
#include "core/hash.h"
#include "ledger/intake.h"
#include "ledger/owner.h"
#include "reknit/error.h"
#include "run/cluster/executor.h"

// What the rows hold. A body starts with its kind.
namespace reknit::cluster {

enum class Kind : std::uint8_t {
  // Of the copy, with the layer's number as the place.
  mark,  // What the ledger has of the owner that is its key.
  // Of the cast, with a piece's id and then a record's as the place.
  staged,     // What a record says of the owner that is its key.
  rejection,  // Why a record is invalid.
  summary,    // Of the piece.
  closing,    // Of a task, with no place.
  // Of a sieve.
  unseen,  // The ledger has this owner, and no record does.
  sums,
};

inline Kind kind_of(const Row& row) {
  return static_cast<Kind>(ByteReader(row.body).byte());
}

template <typename... Fields>
std::string body_of(Kind kind, const Fields&... values) {
  return pack(kind, values...);
}

// No owner's id starts so.
inline constexpr std::string_view ownerless_prefix = "\xff\xff";

// Two marks are equal if reading the owner would change nothing. These two equal no others.
inline constexpr std::string_view gone_mark;
inline constexpr std::string_view always_needed_mark = "!";

inline std::string mark_of(const OwnerDigest& digest, std::string_view kept_fields) {
  std::string facts;
  digest.put(facts);
  return std::string(bytes_of(digest_of(facts.append(kept_fields))));
}

// The bodies of a record's rows go on with its outcome so far.
inline void put_staged(std::string& body, Outcome outcome, const StagedRecord& record) {
  body = {static_cast<char>(Kind::staged), static_cast<char>(outcome),
          static_cast<char>(record.part)};
  put_varint(body, record.line);
  put_sized(body, record.order);
  put_sized(body, record.kept_fields);
  body.append(record.claims);
}

inline Outcome outcome_in(const Row& row) {
  return static_cast<Outcome>(row.body.at(1));
}

inline StagedRecord staged_in(const Row& row) {
  ByteReader in(row.body.substr(2));
  return {.owner = row.key,
          .part = static_cast<StagedRecord::Part>(in.byte()),
          .line = in.varint(),
          .order = in.sized(),
          .kept_fields = in.sized(),
          .claims = in.rest()};
}

// Summed over rows on each side of a step, it shows whether any was lost, doubled or changed.
inline std::uint64_t checksum_of(const Row& row) {
  return hash_of(row.body, hash_of(row.place, hash_of(row.key)));
}

// What one sieve took in of the copy and of the records, and all that it let through.
struct Sums {
  std::uint64_t copy = 0;
  std::uint64_t cast = 0;
  std::uint64_t passed = 0;
};

void fields(auto& archive, Sums& sums) {
  archive(sums.copy, sums.cast, sums.passed);
}

void fields(auto& archive, Closing& closing) {
  archive(closing.pieces, closing.checksum);
}

// All that a piece gave, beside its records' rows. Its lines count from its own start.
struct Summary {
  struct Notice {
    std::string text;
    std::uint64_t count = 0;
    std::uint64_t line = 0;
  };
  struct Relation {
    VertexTypeId source{};
    VertexTypeId target{};
    std::string name;
  };

  std::uint64_t lines = 0;
  std::uint64_t checksum = 0;
  RecordCounts records;
  bool is_trial = false;
  bool has_unreadable_key = false;
  std::vector<std::string> warnings;
  std::vector<std::vector<std::uint8_t>> untyped_keys;  // These three are as in CastNotices.
  std::vector<Notice> skipped_scalars;
  std::vector<Notice> incidents;
  // Those that the catalog lacks. The piece's rows then have ids that mean nothing elsewhere.
  std::vector<Relation> relations;
  std::optional<ErrorKind> failure;
  std::string failure_message;
};

void fields(auto& archive, Summary::Notice& notice) {
  archive(notice.text, notice.count, notice.line);
}

void fields(auto& archive, Summary::Relation& relation) {
  archive(relation.source, relation.target, relation.name);
}

void fields(auto& archive, Summary& summary) {
  for (std::uint64_t& count : summary.records.by_outcome) archive(count);
  archive(summary.lines, summary.checksum, summary.is_trial, summary.has_unreadable_key,
          summary.warnings, summary.untyped_keys, summary.skipped_scalars, summary.incidents,
          summary.relations, summary.failure, summary.failure_message);
}

}  // namespace reknit::cluster
