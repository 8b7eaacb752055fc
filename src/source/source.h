#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/record.h"

namespace reknit {

class RecordSink {
 public:
  virtual ~RecordSink() = default;
  // The record lives until the call returns.
  virtual void accept(const Record& record) = 0;
  // Something that stands in a record's place and cannot be read as one.
  virtual void reject(std::uint64_t line, const Rejection& rejection) = 0;
  // Something that is counted and says nothing, such as a tombstone.
  virtual void ignore(std::uint64_t /*line*/) {}
  // A block that has a `reading` may ask this before it parses a record's text. If the sink has met
  // that text, it has now taken the record.
  virtual bool recognises(std::string_view /*text*/, std::uint64_t /*line*/) { return false; }
  // It will be asked about exactly these next, and can then look them up side by side.
  virtual void foresee(std::span<const std::string_view> /*texts*/) {}
};

// Consecutive records, not yet parsed. It stands alone, so any thread may parse it.
class Block {
 public:
  virtual ~Block() = default;
  // Hands each record to the sink, in order. Called once.
  virtual void parse(RecordSink& sink) = 0;

  std::string origin;              // The file or table, as users should see it in a position.
  std::uint64_t source_bytes = 0;  // Its share of Source::size_bytes().
  std::uint64_t reading = 0;       // A hash of all else that decides which record a text gives.
  LogTraits log;
};

// The records of one connector. Used by one thread at a time. Whatever keeps it from its last
// record is a `source` error, so a read that ends without one reached its end.
class Source {
 public:
  virtual ~Source() = default;
  // Null after the last block. Does as little as it can, since only parsing runs on all cores.
  virtual std::unique_ptr<Block> next_block() = 0;

  // In place of the blocks that are left.
  virtual void abandon() {}

  // These two are known before reading.
  virtual std::uint64_t size_bytes() const = 0;
  // Differs whenever the records may differ. Empty if nothing can vouch for that.
  virtual std::string stamp() const = 0;

  // A digest of what was read. Known after the last block.
  virtual std::string version() const = 0;

  // Why these are not all of the connector's records, as in "reads a time window"; empty if they
  // are. Nothing is pruned after such a read. Asked before the first block and after the last.
  virtual std::string shortfall() const { return {}; }

  // A source that goes on from run to run has an empty stamp, and these four.
  //
  // Gives back, before any other call, the last position() that the ledger took for this connector
  // and resource. Not called if there is none, or if the run must read everything.
  virtual void resume_from(const std::string& /*position*/) {}
  // Known after the last block, and committed with the records. Empty keeps the one before.
  virtual std::string position() const { return {}; }
  // The same, for people.
  virtual std::string shown_position() const { return {}; }
  // The records and the position are durable. A run that fails or only plans does not say so.
  virtual void confirm() {}
};

using Warn = std::function<void(const std::string& message)>;

}  // namespace reknit
