#pragma once

#include <optional>
#include <vector>

#include "core/values/node_writer.h"
#include "source/source.h"

namespace reknit {

// Keeps what a block hands it, to hand it on later and as often as asked.
class RecordBuffer final : public RecordSink, public Block {
 public:
  void accept(const Record& record) override;
  void reject(std::uint64_t line, const Rejection& rejection) override;
  void ignore(std::uint64_t line) override;
  void parse(RecordSink& sink) override;

  std::size_t size() const { return entries_.size(); }
  bool is_full() const { return nodes_.is_full(); }
  void keep_first(std::size_t count);
  void clear();

 private:
  struct Entry {
    std::uint64_t line = 0;
    char decimal = 0;
    std::optional<std::size_t> record;  // Among the written nodes.
    std::optional<Rejection> rejection;
  };

  NodeWriter nodes_;
  std::vector<Entry> entries_;
};

}  // namespace reknit
