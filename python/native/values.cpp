#include "values.h"

#include <string>
#include <vector>

namespace reknit::python {
namespace {

py::handle helpers;  // Never let go of, since Python may be gone by then.

// False if it has a lone surrogate.
bool take_utf8(py::handle text, std::string_view& utf8) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) PyErr_Clear();
  utf8 = {data, data != nullptr ? static_cast<std::size_t>(size) : 0};
  return data != nullptr;
}

class Writing {
 public:
  explicit Writing(ValueWriter& out) : out_(out) {}

  // `wrappers` counts the values, such as an enum, that have given way to this one.
  void write(py::handle value, std::size_t depth, std::size_t wrappers = 0) {
    PyObject* const raw = value.ptr();
    std::string_view text;
    if (value.is_none()) return out_.null();
    if (PyBool_Check(raw)) return out_.boolean(raw == Py_True);
    if (PyFloat_Check(raw)) return out_.real(PyFloat_AS_DOUBLE(raw));
    if (PyUnicode_Check(raw))
      return take_utf8(value, text) ? out_.text(text) : out_.unreadable("the text is not Unicode");
    if (PyLong_Check(raw)) {
      int overflows = 0;
      const std::int64_t number = PyLong_AsLongLongAndOverflow(raw, &overflows);
      if (overflows == 0) return out_.integer(number);
    }
    const bool is_list = PyList_Check(raw) || PyTuple_Check(raw);
    constexpr std::size_t most_wrappers = 8;
    if (!is_list && !PyDict_Check(raw) && wrappers < most_wrappers)
      return write_other(value, depth, wrappers);
    if (depth >= ValueWriter::most_depth || wrappers >= most_wrappers) {
      is_too_deep_ = true;
      return out_.unreadable("it is nested too deeply, or holds itself");
    }
    is_list ? out_.begin_list() : out_.begin_object();
    for (const py::handle item : value) {
      if (is_too_deep_) break;  // A value that holds itself twice would take forever.
      is_list ? write(item, depth + 1) : write_field(item, py::object(value[item]), depth + 1);
    }
    out_.end();
  }

 private:
  void write_field(py::handle key, py::handle value, std::size_t depth) {
    const py::str spelled(key);
    std::string_view name;
    const bool is_named = take_utf8(spelled, name);
    out_.name(name);
    is_named ? write(value, depth) : out_.unreadable("a name is not Unicode");
  }

  void write_other(py::handle value, std::size_t depth, std::size_t wrappers) {
    const py::tuple simpler = helpers.attr("simplify")(value);
    const auto kind = simpler[0].cast<std::string>();
    if (kind == "value") return write(simpler[1], depth, wrappers + 1);
    const auto text = simpler[1].cast<std::string>();
    kind == "time"     ? out_.time(text)
    : kind == "digits" ? out_.digits(text)
    : kind == "bytes"  ? out_.bytes(text)
                       : out_.unreadable(text);
  }

  ValueWriter& out_;
  bool is_too_deep_ = false;
};

class Builder final : public ValueWriter {
 public:
  void null() override { add(py::none()); }
  void boolean(bool value) override { add(py::bool_(value)); }
  void integer(std::int64_t value) override { add(py::int_(value)); }
  void real(double value) override { add(py::float_(value)); }
  void digits(std::string_view number) override { add(helpers.attr("number")(to_str(number))); }
  void text(std::string_view utf8) override { add(to_str(utf8)); }
  void bytes(std::string_view raw) override { add(py::bytes(raw)); }
  void time(std::string_view iso) override { text(iso); }
  void unreadable(std::string_view /*reason*/) override { null(); }
  void begin_list() override { open_.push_back(add(py::list())); }
  void begin_object() override { open_.push_back(add(py::dict())); }
  void name(std::string_view utf8) override { name_ = to_str(utf8); }
  void end() override { open_.pop_back(); }

  py::object built;

 private:
  py::handle add(const py::object& value) {
    if (open_.empty()) {
      built = value;
    } else if (PyList_Check(open_.back().ptr())) {
      py::reinterpret_borrow<py::list>(open_.back()).append(value);
    } else {
      open_.back()[name_] = value;
    }
    return value;
  }

  std::vector<py::handle> open_;
  py::object name_;
};

}  // namespace

void import_value_helpers() {
  helpers = py::module_::import("reknit._values").release();
}

Held hold(py::object object) {
  return {new py::object(std::move(object)), [](py::object* held) {
            if (Py_IsInitialized() == 0) return;  // Asking for the GIL would end this thread.
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

py::str to_str(std::string_view text) {
  PyObject* made =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (made == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(made);
}

void write_value(py::handle value, ValueWriter& out, std::size_t depth) {
  Writing(out).write(value, depth);
}

py::object build_value(const std::function<void(ValueWriter&)>& write) {
  Builder builder;
  write(builder);
  return builder.built;
}

}  // namespace reknit::python
