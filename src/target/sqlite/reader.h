#pragma once

#include "target/sqlite/layout.h"
#include "target/target.h"

namespace reknit::sqlite {

// The table must exist.
void scan_table(Database& database, Layout& layout, const Table& table,
                const ElementVisitor& visit);

}  // namespace reknit::sqlite
