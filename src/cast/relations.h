#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/schema.h"

namespace reknit {

// Gives ids to the edge types that records name under an open type. One serves all threads of a
// read. Each thread works on a copy of the schema, which catches up when it meets a new relation.
class Relations {
 public:
  // Throws if the target cannot hold a name in the schema.
  using NameCheck = std::function<void(const Schema&)>;

  Relations(Schema schema, NameCheck check_names)
      : schema_(std::move(schema)), check_names_(std::move(check_names)) {}

  // Nothing if the name cannot be a relation. Throws past the limit on edge types.
  std::optional<EdgeTypeId> find_or_add(EdgeTypeId open, std::string_view name, Schema& copy);
  Schema schema() const;

 private:
  bool can_hold(EdgeType type) const;

  mutable std::mutex mutex_;
  Schema schema_;
  NameCheck check_names_;
};

}  // namespace reknit
