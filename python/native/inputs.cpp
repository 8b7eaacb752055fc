#include "inputs.h"

#include <pybind11/stl.h>

#include "reknit/error.h"
#include "source/arrow/taped_value.h"

namespace reknit::python {

void in_python(const std::shared_ptr<Caller>& caller, const std::function<void()>& code) {
  const auto translated = [&] {
    try {
      code();
    } catch (const py::error_already_set& error) {
      if (!error.matches(py::module_::import("reknit.errors").attr("SourceError"))) throw;
      throw Error(ErrorKind::source, py::str(error.value()));
    }
  };
  if (caller) return caller->ask(translated);
  const py::gil_scoped_acquire gil;
  translated();
}

namespace {

class PythonFeed final : public RecordFeed {
 public:
  PythonFeed(Held iterator, std::shared_ptr<Caller> caller)
      : iterator_(std::move(iterator)), caller_(std::move(caller)) {}

  bool read(const std::vector<std::string>& fields, ValueWriter& out) override {
    bool has_more = true;
    in_python(caller_, [&] {
      const py::list keys = py::cast(fields);
      while (has_more && !out.is_full()) {
        const auto record = py::reinterpret_steal<py::object>(PyIter_Next(iterator_->ptr()));
        if (PyErr_Occurred() != nullptr) throw py::error_already_set();
        has_more = static_cast<bool>(record);
        if (has_more) write(record, fields, keys, out);
      }
    });
    return has_more;
  }

 private:
  static void write(py::object record, const std::vector<std::string>& fields, const py::list& keys,
                    ValueWriter& out) {
    if (!PyDict_Check(record.ptr()) &&
        py::isinstance(record, py::module_::import("collections.abc").attr("Mapping")))
      record = py::dict(record);
    if (fields.empty() || !PyDict_Check(record.ptr())) return write_value(record, out);
    out.begin_object();
    for (std::size_t index = 0; index < fields.size(); ++index) {
      const auto value = py::reinterpret_borrow<py::object>(
          PyDict_GetItem(record.ptr(), PyList_GET_ITEM(keys.ptr(), index)));
      if (!value) continue;
      out.name(fields[index]);
      write_value(value, out, 1);
    }
    out.end();
  }

  Held iterator_;
  std::shared_ptr<Caller> caller_;
};

class PythonTable final : public ArrowTable {
 public:
  PythonTable(const py::object& table, std::shared_ptr<Caller> caller)
      : table_(hold(table)),
        caller_(std::move(caller)),
        columns_(table.attr("columns").cast<std::vector<std::string>>()),
        rows_(table.attr("rows").cast<std::uint64_t>()) {}

  std::vector<std::string> columns() override { return columns_; }
  std::uint64_t rows() override { return rows_; }

  std::shared_ptr<ArrowArrayStream> open(const std::vector<std::string>& columns) override {
    std::shared_ptr<ArrowArrayStream> stream;
    in_python(caller_, [&] {
      // The capsule releases the stream when it goes.
      const py::object capsule = table_->attr("open")(columns);
      void* pointer = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
      if (pointer == nullptr) throw py::error_already_set();
      stream = {hold(capsule), static_cast<ArrowArrayStream*>(pointer)};
    });
    return stream;
  }

 private:
  Held table_;
  std::shared_ptr<Caller> caller_;
  std::vector<std::string> columns_;
  std::uint64_t rows_;
};

class PythonHost final : public Host {
 public:
  std::shared_ptr<ArrowTable> open_parquet(const std::string& path) override {
    std::shared_ptr<ArrowTable> table;
    in_python(nullptr, [&] {
      table = std::make_shared<PythonTable>(
          py::module_::import("reknit._tables").attr("open_parquet")(py::bytes(path)), nullptr);
    });
    return table;
  }

  std::string check_function(const std::string& module, const std::string& name) override {
    const py::gil_scoped_acquire gil;
    return functions().attr("check")(module, name).cast<std::string>();
  }

  void call_function(const std::string& module, const std::string& name,
                     const std::function<void(ValueWriter&)>& request,
                     ValueWriter& results) override {
    const py::gil_scoped_acquire gil;
    for (const py::handle result : functions().attr("call")(module, name, build_value(request)))
      write_value(result, results);
  }

 private:
  static py::module_ functions() { return py::module_::import("reknit._functions"); }
};

}  // namespace

GivenRecords records_of(const py::object& given, const std::shared_ptr<Caller>& caller) {
  if (PyIter_Check(given.ptr()) != 0) return std::make_shared<PythonFeed>(hold(given), caller);
  return std::make_shared<PythonTable>(given, caller);
}

py::list tapes_of(const py::iterable& values) {
  py::list tapes;
  TapeWriter writer;
  for (const py::handle value : values) {
    writer.tape.clear();
    write_value(value, writer, 1);
    tapes.append(py::bytes(writer.tape));
  }
  return tapes;
}

Host& python_host() {
  static PythonHost host;
  return host;
}

}  // namespace reknit::python
