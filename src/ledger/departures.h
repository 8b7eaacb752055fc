#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "ledger/catalog.h"
#include "ledger/store/store.h"

// The vertices that left the graph most recently, so that `why` can tell a deleted key from one
// that never came. Only a hash of each is kept, and the oldest make way.
namespace reknit {

// The ledger remembers as many as the graph has vertices, and at least so many.
inline constexpr std::uint64_t least_remembered_departures = 10'000;

// Notes those of one epoch.
class Departures {
 public:
  Departures(const Store& store, Writes& writes, Catalog& catalog)
      : store_(store), writes_(writes), catalog_(catalog) {}

  void add(std::string_view vertex);
  // Drops these vertices, and does not note them in this epoch.
  void forget(const std::set<std::string, std::less<>>& vertices);
  // Call after the fold.
  void close();

 private:
  void write_page();

  const Store& store_;
  Writes& writes_;
  Catalog& catalog_;
  std::string hashes_;
  std::set<std::string, std::less<>> forgotten_;
};

// The epoch in which the vertex last left, if that is remembered.
std::optional<std::uint64_t> departure_of(const Store& store, const Schema& schema,
                                          std::string_view vertex);

}  // namespace reknit
