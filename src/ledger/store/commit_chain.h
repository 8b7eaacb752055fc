#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ledger/store/store.h"

// RocksDB opens without complaint if its list of files is cut short, or if a reader loses a race
// with the writer. It may then show later commits without earlier ones. So each commit leaves a
// row and removes that of the one before, except the very first: a gap leaves a row too many or
// too few.
namespace reknit {

// These rows of the meta table start so. They belong to one store, and are not copied to another.
inline constexpr std::string_view chain_prefix = "commit ";

// How many commits the store has had. Nothing if it lacks some of them.
std::optional<std::uint64_t> count_commits(const Store& store);
void add_to_chain(Writes& writes, std::uint64_t earlier_commits);

}  // namespace reknit
