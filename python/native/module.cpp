// The module reknit._core, which only the package itself uses. _core.pyi gives its types.

#include <pybind11/stl.h>

#include "cli/command_line.h"
#include "cluster.h"
#include "commands.h"
#include "inputs.h"
#include "reknit/db_config.h"
#include "reknit/error.h"
#include "reknit/manifest.h"
#include "source/arrow/taped_value.h"

namespace reknit::python {
namespace {

const char* exception_for(const Error& error) {
  if (dynamic_cast<const UnknownName*>(&error) != nullptr) return "UnknownNameError";
  if (dynamic_cast<const TooManyRejects*>(&error) != nullptr) return "DocErrorBudgetExceeded";
  switch (error.kind()) {
    case ErrorKind::manifest:
      return "ManifestError";
    case ErrorKind::source:
      return "SourceError";
    case ErrorKind::guard:
      return "GuardError";
    case ErrorKind::internal:
      return "InternalError";
    default:
      return "TargetError";
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Error& error) {
    py::set_error(py::module_::import("reknit.errors").attr(exception_for(error)),
                  to_str(error.what()));
  }
}

py::list connectors_of(const Manifest& manifest) {
  py::list all;
  for (const ConnectorInfo& connector : manifest.connectors()) {
    all.append(py::make_tuple(connector.kind, connector.name, connector.hash, connector.proxy,
                              connector.resources, connector.definition_json()));
  }
  return all;
}

int run_command_line(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) argv[index] = words[index].data();
  const py::gil_scoped_release no_gil;
  return cli::run_command_line(static_cast<int>(words.size()), argv.data());
}

void define_manifest(py::module_& module) {
  py::class_<Manifest>(module, "Manifest")
      .def_static("read", [](const std::string& path) { return Manifest::read(path); })
      .def_static("parse", &Manifest::parse)
      .def_static("parse_without_schema", &Manifest::parse_without_schema)
      .def_static("parse_connector", &Manifest::parse_connector)
      .def("graph_name", &Manifest::graph_name)
      .def("warnings", &Manifest::warnings)
      .def("connectors", connectors_of)
      .def("build_query", [](const Manifest& manifest,
                             const std::string& name) { return manifest.build_query(name); })
      .def("patch", &Manifest::patch)
      .def("replace_connector", &Manifest::replace_connector)
      .def("add_connector", &Manifest::add_connector)
      .def("bind_resource", &Manifest::bind_resource);
}

// It takes any objects, since pybind11 would quote the arguments that it refuses.
void add_connection(Connections& connections, const py::object& proxy, const py::object& url,
                    const py::object& settings) {
  using Settings = std::map<std::string, std::string>;
  try {
    connections.add(proxy.cast<std::string>(),
                    {url.cast<std::string>(), settings.cast<Settings>()});
  } catch (const py::cast_error&) {
    throw py::type_error("the proxy, the URL and the settings of a connection must each be a str");
  }
}

void define_connections(py::module_& module) {
  py::class_<Connections>(module, "Connections")
      .def(py::init())
      .def("add", add_connection)
      .def("bind", &Connections::bind);
  module.def("variable_for", variable_for);
  module.def("keys_of_db_config", keys_of_db_config_text);
  module.def("target_of_db_config", target_of_db_config_text);
  module.def("source_of_db_config", [](const std::string& text, const std::string& path) {
    const ConnectionConfig config = source_of_db_config_text(text, path);
    return std::pair(config.url, config.settings);
  });
}

}  // namespace
}  // namespace reknit::python

PYBIND11_MODULE(_core, module) {
  using namespace reknit::python;
  import_value_helpers();
  reknit::set_host(&python_host());
  py::register_local_exception_translator(translate);
  module.attr("version") = REKNIT_VERSION;
  module.def("run_command_line", run_command_line);
  module.attr("tape_extension_name") = reknit::tape_extension_name;
  module.def("tapes_of", tapes_of);
  py::module_::import("atexit").attr("register")(py::cpp_function(stop_runs_at_exit));
  define_manifest(module);
  define_connections(module);
  define_commands(module);
  define_executor(module);
}
