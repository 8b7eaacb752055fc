#pragma once

#include "core/values/node_writer.h"
#include "source/arrow/arrow_type.h"

namespace reknit {

// Writes the value in a row of the array, from 0. The array and the type must outlive the nodes.
void write_arrow_value(const ArrowType& type, const ArrowArray& array, std::int64_t row,
                       NodeWriter& out);

// A column of structs may stand for a table, and what lies under its nulls means nothing.
bool is_null_row(const ArrowArray& batch, std::int64_t row);

}  // namespace reknit
