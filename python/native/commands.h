#pragma once

#include "values.h"

namespace reknit::python {

// The functions that work on a graph. Each takes a manifest, and its options as a dict whose keys
// are the fields of the engine's structs.
void define_commands(py::module_& module);

}  // namespace reknit::python
