#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/schema.h"
#include "core/table_connector.h"

namespace reknit {

// What a source knows of one table. Names may be in any case.
struct TableFacts {
  std::vector<std::string> primary_key;  // Empty if it has none, or none is known.
  // A column that is absent or `untyped` has an unknown type. `ALL COLUMNS` means these.
  std::vector<std::pair<std::string, PropertyType>> column_types;
  std::optional<TableName> spelling;  // As the database has it.
};

// What a ledger has settled of one table of an RGMapping. What it holds never changes.
struct TableChoice {
  std::string resource;
  // Until the table has been met, it holds only the types of a key that edges refer to.
  bool is_met = false;
  bool has_all_columns = false;  // And not only those that the mapping names.
  TableFacts facts;
};

}  // namespace reknit
