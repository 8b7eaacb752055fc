#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/element.h"
#include "ledger/plan.h"

namespace reknit {

// Asks the target about vertices in batches, and hands each answer on with what was noted for it.
template <typename Note>
class ProbeQueue {
 public:
  using SyncHash = std::optional<std::string>;  // Nothing if the target lacks the vertex.
  using Answer = std::function<void(const std::string& vertex, const Note&, const SyncHash&)>;

  ProbeQueue(GraphProbe& probe, const Schema& schema, Answer answer)
      : probe_(probe), schema_(schema), answer_(std::move(answer)) {}

  void ask(std::string_view vertex, Note note) {
    const VertexTypeId type{type_of(vertex)};
    if (type != type_ || keys_.size() == keys_per_probe) flush();
    type_ = type;
    keys_.emplace_back(key_of(vertex));
    notes_.push_back(std::move(note));
  }

  void flush() {
    if (keys_.empty()) return;
    const std::vector<SyncHash> hashes = probe_.find(schema_, type_, keys_);
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      answer_(make_element(type_, keys_[index]), notes_[index], hashes.at(index));
    }
    keys_.clear();
    notes_.clear();
  }

 private:
  GraphProbe& probe_;
  const Schema& schema_;
  Answer answer_;
  VertexTypeId type_{};
  std::vector<std::string> keys_;
  std::vector<Note> notes_;
};

}  // namespace reknit
