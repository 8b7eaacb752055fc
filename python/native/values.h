#pragma once

#include <pybind11/pybind11.h>

#include <functional>
#include <memory>
#include <string_view>

#include "reknit/host.h"

// Between Python's values and the engine's. All of this needs the GIL.
namespace reknit::python {

namespace py = pybind11;

// Comes before all else.
void import_value_helpers();

// An object that any thread may let go of.
using Held = std::shared_ptr<py::object>;
Held hold(py::object object);

// Bytes that are not UTF-8, as in a path, show as U+FFFD.
py::str to_str(std::string_view text);

// `depth` counts the lists and objects that are open around it.
void write_value(py::handle value, ValueWriter& out, std::size_t depth = 0);
// The one value that `write` writes.
py::object build_value(const std::function<void(ValueWriter&)>& write);

}  // namespace reknit::python
