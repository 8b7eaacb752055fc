#pragma once

#include <vector>

#include "infer/survey.h"
#include "source/table/table_catalog.h"

namespace reknit::infer {

// One for each of the table's columns, with a type that its first rows bear out.
std::vector<Column> typed_columns(tables::Database& database, const tables::CatalogTable& table,
                                  const Places& key);

}  // namespace reknit::infer
