#pragma once

#include "caller.h"
#include "values.h"

namespace reknit::python {

// Runs Python code on the caller's thread, or with no caller on this one. A SourceError becomes the
// engine's.
void in_python(const std::shared_ptr<Caller>& caller, const std::function<void()>& code);

// An iterator of records, or a `Table` of reknit._tables.
GivenRecords records_of(const py::object& given, const std::shared_ptr<Caller>& caller);

// The cells of a column whose values may be of any type.
py::list tapes_of(const py::iterable& values);

// Lends the engine pyarrow and Python's functions.
Host& python_host();

}  // namespace reknit::python
