#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "infer/column_profile.h"
#include "infer/file_groups.h"

namespace reknit::infer {

// A group of files, once each of its records has been seen.
struct FileProfile {
  FileGroup group;  // With the options that its records call for.
  Table table;      // With its columns, and as yet no key and no references.
  std::vector<ColumnProfile> columns;
  std::vector<std::vector<std::string>> paths;  // To each column's value in a record.

  std::uint64_t records() const { return table.records.value(); }
  // Null if the record has none.
  const Node* value_of(const Node& record, std::size_t column) const;
  // Reads the files again, and stops soon after `most` records.
  void read(const std::function<void(const Node& record)>& take, Observer& observer,
            std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) const;
};

// Throws a `source` error if the files cannot be read to their end, or have no fields.
FileProfile profile_files(FileGroup group, Observer& observer);

}  // namespace reknit::infer
