#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/element_json.h"
#include "core/sorter.h"
#include "ledger/epoch.h"

// Sets what a target holds beside what the ledger says it should.
namespace reknit {

// How much of a type's content in the target is Reknit's affair.
enum class Charge : std::uint8_t {
  none,    // No resource writes it.
  keys,    // Resources only mention its vertices.
  values,  // Resources write all that the schema declares of it.
};

struct Charges {
  std::vector<Charge> vertices;
  std::vector<Charge> edges;

  Charge of(std::string_view element) const;
};

// A copy of the target's elements, in the ledger's order.
class TargetCopy {
 public:
  explicit TargetCopy(Scratch& scratch) : elements_(scratch) {}

  void add(const Schema& schema, std::string_view element, const NamedValues& properties);
  void clear() { elements_.clear(); }
  SortedReader read() { return elements_.read(); }
  // A vertex in Reknit's charge that the target has more than once. Empty if there is none.
  std::string find_doubled_vertex(const Charges& charges);

 private:
  Sorter elements_;
};

struct Difference {
  enum class Kind : std::uint8_t {
    missing,
    extra,
    different,
    doubled,     // The target has it more than once.
    stale_hash,  // Only `sync_hash` differs.
    stranger,    // The ledger lacks it, and all signs say that it is someone else's.
  };

  Kind kind{};
  std::string_view element;
  std::string_view expected;  // Packed properties.
  std::string_view found;     // Only those that the schema has.
};

struct Comparison {
  const Store& store;
  const Catalog& catalog;
  const Charges& charges;

  // Vertices come first.
  void run(TargetCopy& copy, const std::function<void(const Difference&)>& visit) const;
};

// Fills an epoch's outbox with the rows that undo differences.
class Mender {
 public:
  explicit Mender(Epoch& epoch) : epoch_(epoch) {}

  void mend(const Difference& difference);
  // Drops what the ledger has noted of the target and the copy proves to be out of date.
  void forget_stale_notes(TargetCopy& copy);
  // Call after the last difference.
  void finish();

 private:
  void mend_vertex(const Difference& difference);
  void mend_edge(const Difference& difference);

  Epoch& epoch_;
  std::set<std::string> remade_vertices_;
};

}  // namespace reknit
