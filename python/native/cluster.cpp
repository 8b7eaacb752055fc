#include "cluster.h"

#include <pybind11/stl.h>

#include <cstring>

#include "inputs.h"
#include "run/cluster/executor.h"

namespace reknit::python {
namespace {

using cluster::RowBatch;

// For each column, the bytes of its offsets and of its cells.
py::list buffers_of(const RowBatch& batch) {
  py::list buffers;
  for (const RowBatch::Column& column : batch.columns) {
    const py::bytes offsets(reinterpret_cast<const char*>(column.offsets.data()),
                            column.offsets.size() * sizeof(std::int64_t));
    buffers.append(py::make_tuple(offsets, py::bytes(column.bytes)));
  }
  return buffers;
}

RowBatch batch_of(const py::handle buffers) {
  auto given = buffers.cast<std::array<std::pair<std::string, std::string>, 3>>();
  RowBatch batch;
  for (std::size_t index = 0; index < given.size(); ++index) {
    auto& [offsets, bytes] = given.at(index);
    RowBatch::Column& column = batch.columns.at(index);
    column.offsets.resize(offsets.size() / sizeof(std::int64_t));
    std::memcpy(column.offsets.data(), offsets.data(),
                column.offsets.size() * sizeof(std::int64_t));
    column.bytes = std::move(bytes);
  }
  return batch;
}

py::object next_buffers(cluster::RowFeed& rows) {
  const std::optional<RowBatch> batch = rows.next();
  return batch ? py::object(buffers_of(*batch)) : py::none();
}

class PythonRows final : public cluster::RowFeed {
 public:
  PythonRows(const py::object& iterator, std::shared_ptr<Caller> caller)
      : iterator_(hold(iterator)), caller_(std::move(caller)) {}

  std::optional<RowBatch> next() override {
    std::optional<RowBatch> batch;
    in_python(caller_, [&] {
      const py::object buffers =
          py::module_::import("builtins").attr("next")(*iterator_, py::none());
      if (!buffers.is_none()) batch = batch_of(buffers);
    });
    return batch;
  }

 private:
  Held iterator_;
  std::shared_ptr<Caller> caller_;
};

py::tuple tuple_of(const cluster::Share& share) {
  constexpr std::array ways = {"frame", "lines", "file", "table"};
  const auto& [address, user, password, preamble, select, conditions] = share.table;
  return py::make_tuple(ways.at(static_cast<std::size_t>(share.way)), share.resource,
                        share.connector, share.path,
                        py::make_tuple(address, user, password, preamble, select, conditions));
}

class PythonCluster final : public cluster::Cluster {
 public:
  PythonCluster(const py::object& given, std::shared_ptr<Caller> caller)
      : given_(hold(given)), caller_(std::move(caller)) {
    frames = py::list(given.attr("frames")).cast<std::vector<std::string>>();
    table_parts = given.attr("table_parts").cast<unsigned>();
  }

  Folder list(const std::string& definition, const std::string& path) override {
    Folder folder;
    in_python(caller_, [&] {
      std::tie(folder.path, folder.stamps) =
          given_->attr("list_folder")(definition, path)
              .cast<std::pair<std::string, std::map<std::string, std::string>>>();
    });
    return folder;
  }

  std::string open_copy(const std::string& state_dir, const std::string& scratch_dir) override {
    std::string note;
    in_python(caller_, [&] {
      note = given_->attr("open_copy")(state_dir, scratch_dir).cast<std::string>();
    });
    return note;
  }

  void add_layer(const std::string& name, cluster::RowFeed& rows) override {
    in_python(caller_, [&] {
      given_->attr("add_layer")(name, py::cpp_function([&rows] { return next_buffers(rows); }));
    });
  }

  void keep(const std::string& note, const std::vector<std::string>& layers) override {
    in_python(caller_, [&] { given_->attr("keep")(py::bytes(note), layers); });
  }

  std::unique_ptr<cluster::RowFeed> compare(const cluster::Job& job) override {
    std::unique_ptr<cluster::RowFeed> rows;
    in_python(caller_, [&] {
      py::list shares;
      for (const cluster::Share& share : job.shares) shares.append(tuple_of(share));
      rows = std::make_unique<PythonRows>(
          given_->attr("compare")(py::bytes(job.brief), shares, job.layers), caller_);
    });
    return rows;
  }

 private:
  Held given_;
  std::shared_ptr<Caller> caller_;
};

// Of one task.
struct Executor {
  std::shared_ptr<const cluster::Assignment> assignment;
  cluster::Closing closing{};
};

std::unique_ptr<cluster::RowFeed> cast_given(
    Executor& executor, const std::tuple<std::uint32_t, std::uint64_t, std::uint32_t>& id,
    const py::object& content, std::uint64_t lines, bool is_trial, const std::string& folder) {
  cluster::Piece piece{.lines = lines, .is_trial = is_trial};
  std::tie(piece.share, piece.start, piece.number) = id;
  if (py::isinstance<py::bytes>(content)) {
    piece.content = content.cast<std::string>();
  } else {
    piece.content = std::get<std::shared_ptr<ArrowTable>>(records_of(content, nullptr));
  }
  const py::gil_scoped_release no_gil;
  return cluster::cast_piece(*executor.assignment, piece, folder, executor.closing);
}

}  // namespace

std::shared_ptr<cluster::Cluster> cluster_of(const py::object& given,
                                             const std::shared_ptr<Caller>& caller) {
  return std::make_shared<PythonCluster>(given, caller);
}

void define_executor(py::module_& module) {
  py::class_<cluster::RowFeed>(module, "RowFeed").def("next", next_buffers);
  py::class_<cluster::Sieve>(module, "Sieve")
      .def("sift", [](cluster::Sieve& sieve,
                      const py::list& rows) { return buffers_of(sieve.sift(batch_of(rows))); })
      .def("finish", [](cluster::Sieve& sieve) { return buffers_of(sieve.finish()); });
  py::class_<Executor>(module, "Executor")
      .def(py::init([](const Manifest& manifest, const std::string& brief) {
        return Executor{cluster::read_assignment(manifest, brief)};
      }))
      .def("cast", cast_given, py::keep_alive<0, 1>())
      .def("close", [](const Executor& executor) { return buffers_of(executor.closing.row()); })
      .def("sieve",
           [](const Executor& executor) { return cluster::make_sieve(executor.assignment); });
}

}  // namespace reknit::python
