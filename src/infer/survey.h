#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/lists.h"
#include "core/schema.h"
#include "reknit/options.h"

// What was found in the sources, in the same terms for databases and for files.
namespace reknit::infer {

using Places = std::vector<std::size_t>;  // Among a table's columns.

struct Column {
  std::string name;  // The field as a mapping reads it, which may be a dotted path.
  PropertyType type = PropertyType::untyped;
  PropertyType item_type = PropertyType::untyped;
  std::string date_format;
  bool is_nullable = true;
  bool is_path = false;
  std::string remark;
};

struct Reference {
  Places columns;
  std::size_t table = 0;  // Among those of the same survey.
  // For each column of that table's key, the field that holds it. The connector may add these.
  std::vector<std::string> fields;
  bool may_be_null = false;
  bool replaces_columns = false;  // The edge says all that they do, so they need not be stored.
  std::string remark;
};

// A table, or the files that hold one kind of record.
struct Table {
  std::string name;
  std::string qualifier;  // Its schema or folder, for where another table has its name.
  std::vector<Column> columns;
  Places key;                      // Empty if it has none.
  std::vector<Places> other_keys;  // Also unique.
  std::vector<Reference> references;
  std::optional<std::uint64_t> records;
  std::vector<std::string> connector;  // Lines of YAML.
  std::vector<std::string> remarks;

  std::vector<std::string> names_of(const Places& places) const {
    std::vector<std::string> names;
    names.reserve(places.size());
    for (const std::size_t place : places) names.push_back(columns[place].name);
    return names;
  }
};

using Survey = std::vector<Table>;

inline bool has_all(const Places& whole, const Places& part) {
  return std::all_of(part.begin(), part.end(), [&](std::size_t at) { return is_among(at, whole); });
}

inline bool are_same(const Places& left, const Places& right) {
  return has_all(left, right) && has_all(right, left);
}

// Says what a user should check, both now and in the manifest.
inline void warn_of(Table& table, const std::string& remark, Observer& observer) {
  table.remarks.push_back(remark);
  observer.warning(table.name + ": " + remark);
}

}  // namespace reknit::infer
