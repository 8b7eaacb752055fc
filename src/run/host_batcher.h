#pragma once

#include "cast/caster.h"
#include "core/functions/host_functions.h"
#include "source/record_buffer.h"

namespace reknit {

bool calls_host(const Pipeline& pipeline);

// Holds records back until the host has answered all their transforms' calls, a batch at a time.
class HostBatcher final : private RecordSink {
 public:
  // `sink` casts each record that it is given with `caster`, whose pipeline this is.
  HostBatcher(const Pipeline& pipeline, Schema& schema, Relations& relations, Caster& caster,
              RecordSink& sink, std::function<void()> poll);

  void parse(Block& block);

 private:
  void accept(const Record& record) override;
  void reject(std::uint64_t line, const Rejection& rejection) override;
  void ignore(std::uint64_t line) override { held_.ignore(line); }
  void flush();

  HostCalls calls_;
  Caster scout_;  // Runs the transforms alone, and what it finds is dropped.
  RecordSink& sink_;
  std::function<void()> poll_;
  RecordBuffer held_;
};

}  // namespace reknit
