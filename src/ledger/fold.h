#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/deltas.h"
#include "ledger/store/store.h"

namespace reknit {

// The row of an element that counts its claims without properties.
struct ElementHeader {
  std::int64_t mentions = 0;
  std::int64_t declarations = 0;
  std::int64_t own_records = 0;
  bool is_kept = false;      // An orphan that its type keeps.
  bool is_external = false;  // Seen in the target, and of a type that no resource writes.

  bool operator==(const ElementHeader&) const = default;
};

// What all the claims on an element come to.
struct Standing : ElementHeader {
  std::string properties;
  bool has_own_values = false;  // Not only those that `find` attached, which keep nothing alive.

  // More than a key that others refer to.
  bool is_recorded() const {
    return own_records > 0 || has_own_values || (declarations > 0 && !properties.empty());
  }
  bool is_declared() const { return declarations > 0 || is_recorded(); }
  bool is_claimed() const { return mentions > 0 || is_declared(); }
  bool is_present() const { return is_declared() || is_external; }
  bool lingers() const { return is_kept || is_external; }
};

struct Folded {
  std::string element;
  Standing before;
  Standing after;
  ResourceId resource{};  // The one that the report credits with a change.
  bool is_disputed = false;
  bool is_rewritten = false;
  bool is_purged = false;
  bool is_released = false;
  bool is_expelled = false;
};

// Computes elements from their claims, in rising order. Vertices and edges fold alike.
class Fold {
 public:
  Fold(const Store& store, Table table) : table_(table), stored_(store.cursor(table)) {}

  // Applies the next element's deltas, up to its waits. The result lasts until the next call.
  Folded& apply(SortedReader& deltas, Writes& writes) { return fold(deltas, &writes, true); }
  // The same without writing, and with or without the values that lookups attach.
  const Folded& try_out(SortedReader& deltas, bool with_attached) {
    return fold(deltas, nullptr, with_attached);
  }
  // Writes the header of the last result, which the caller may have changed.
  void save_header(Writes& writes);

  // Folds the next stored element that has this prefix. Null if there is none.
  const Folded* read_next(const Schema& schema, std::string_view prefix);

 private:
  struct Winner {
    Layer layer{};
    std::string rank;  // The least wins.
    std::string properties;
  };

  Folded& fold(SortedReader& deltas, Writes* writes, bool with_attached);
  void start(std::string_view element);
  void count(const Delta& delta);
  void apply_to_set(const std::string& set, SortedReader& deltas, Writes* writes);
  std::string set_of(std::string_view key) const;
  Layer layer_of(const std::string& set) const;
  Winner stored_winner(const std::string& set) const;
  static bool combine(std::vector<Winner>& winners, bool with_attached, Standing& standing);

  Table table_;
  Cursor stored_;
  Folded folded_;
  std::string valued_prefix_;
  std::vector<Winner> winners_before_;
  std::vector<Winner> winners_after_;
};

}  // namespace reknit
