#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "core/sorter.h"
#include "infer/file_profile.h"

namespace reknit::infer {

// A table among the profiles, and a column in it.
using ColumnPlace = std::pair<std::size_t, std::size_t>;

struct KeyCount {
  std::uint64_t distinct = 0;
  // For a key of one column: how much of each column's sample is among its values.
  std::map<ColumnPlace, std::size_t> found;
};

// Counts the values of would-be keys exactly, by sorting their digests.
class KeyCensus {
 public:
  KeyCensus(const std::vector<FileProfile>& profiles, Scratch& scratch, Observer& observer);

  // One pass over the files, for at most 256 keys. Records that lack a part are not counted.
  std::vector<KeyCount> count(const FileProfile& profile, const std::vector<Places>& keys);
  // The first of the smallest sets of these columns that tells all records apart. May be empty.
  Places find_composite_key(const FileProfile& profile, const Places& columns);

 private:
  std::vector<std::pair<std::uint64_t, ColumnPlace>> samples_;  // Sorted.
  Scratch& scratch_;
  Observer& observer_;
};

}  // namespace reknit::infer
