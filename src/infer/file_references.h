#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "infer/key_census.h"
#include "infer/names.h"

namespace reknit::infer {

// Tells which file's key a column holds. Values alone mislead, since small numbers are among the
// keys of nearly every file, so names count too.
class ReferenceFinder {
 public:
  // `keys` has the count of each table's key of one column. Both may change between calls.
  ReferenceFinder(const std::vector<FileProfile>& profiles, const std::vector<KeyCount>& keys);

  // Whether its name says that it is about something other than its own record.
  bool is_named_as_reference(ColumnPlace column) const;
  // Whether it is `id`, or as `customer_id` is in customers.csv.
  bool is_named_as_own_key(ColumnPlace column) const;

  struct Finding {
    std::optional<Reference> reference;
    // The other tables whose keys fit as well. With no reference, those that fit too weakly.
    std::vector<std::size_t> rivals;
  };
  Finding find(ColumnPlace column) const;

 private:
  enum class Evidence { none, weak, values, name };
  struct Fit {
    std::size_t table = 0;
    Evidence evidence = Evidence::none;
    double share = 0;  // Of the column's distinct values that are keys of the table.
  };

  const Words& name_of(ColumnPlace column) const { return columns_[column.first][column.second]; }
  bool mentions(const Words& column, std::size_t table) const;
  bool names(ColumnPlace column, std::size_t table) const;
  Fit fit(ColumnPlace column, std::size_t table) const;

  const std::vector<FileProfile>& profiles_;
  const std::vector<KeyCount>& keys_;
  std::vector<Words> tables_;  // Names, in the singular.
  std::vector<std::vector<Words>> columns_;
};

}  // namespace reknit::infer
