#pragma once

#include <string>
#include <vector>

#include "infer/names.h"
#include "infer/survey.h"
#include "source/table/table_catalog.h"

namespace reknit::infer {

// Gives each of a table's foreign keys the fields that hold the key of the row that it names.
// Where its own columns do not, the connector gets a view that adds them.
class KeyFields {
 public:
  KeyFields(tables::SqlDialect dialect, const tables::CatalogTable& table);

  // `referenced` and `key` are columns of `other`. The first has one for each of the reference's.
  void fill(Reference& reference, const tables::CatalogTable& other, const Places& referenced,
            const Places& key);
  // Lines for the connector. None if it needs no view.
  std::vector<std::string> view() const;

 private:
  bool may_be_spelled_otherwise(const tables::CatalogColumn& own,
                                const tables::CatalogColumn& other) const;
  void join(Reference& reference, const tables::CatalogTable& other, std::size_t referenced,
            const Places& key);
  std::string add_field(const std::string& name, const std::string& how);

  tables::SqlDialect dialect_;
  const tables::CatalogTable& table_;
  NamePool fields_;
  Words joins_;
  Words selected_;
};

}  // namespace reknit::infer
