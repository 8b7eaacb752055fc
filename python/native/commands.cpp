#include "commands.h"

#include <pybind11/stl.h>

#include <chrono>

#include "cli/console.h"
#include "cli/operator_output.h"
#include "cluster.h"
#include "inputs.h"
#include "reknit/graph.h"

namespace reknit::python {
namespace {

template <typename Field>
void take(const py::dict& given, const char* name, Field& field) {
  if (!given.contains(name) || given[name].is_none()) return;
  try {
    field = given[name].cast<Field>();
  } catch (const py::cast_error&) {
    throw py::type_error("'" + std::string(name) + "' has the wrong type, or is too large");
  }
}

Options options_of(const py::dict& given, Caller& caller) {
  Options options{.observer = &caller};
  take(given, "target", options.target);
  take(given, "state_dir", options.state_dir);
  take(given, "staging_dir", options.staging_dir);
  take(given, "take_over", options.take_over);
  take(given, "memory_limit_bytes", options.memory_limit_bytes);
  take(given, "threads", options.threads);
  take(given, "changes", options.changes_path);
  take(given, "max_rate", options.max_rate);
  take(given, "retry_seconds", options.retry_seconds);
  return options;
}

RunOptions run_options_of(const py::dict& given, const std::shared_ptr<Caller>& caller) {
  const auto mode = given["mode"].cast<std::string>();
  RunOptions run{.mode = mode == "load" ? Mode::load : mode == "sync" ? Mode::sync : Mode::upsert};
  take(given, "prune", run.prune);
  take(given, "recheck", run.recheck);
  take(given, "rebuild", run.rebuild);
  take(given, "resources", run.resources);
  take(given, "files", run.inputs);
  take(given, "input_dir", run.input_dir);
  take(given, "connectors", run.connectors);
  take(given, "max_files", run.max_files);
  take(given, "max_records", run.max_records);
  take(given, "vertex_types", run.vertex_types);
  take(given, "clear", run.clear);
  take(given, "after", run.range.after);
  take(given, "before", run.range.before);
  take(given, "time_column", run.range.column);
  take(given, "connections", run.connections);
  take(given, "strict_registry", run.strict_registry);
  take(given, "full", run.full);
  take(given, "max_delete_share", run.max_delete_share);
  take(given, "max_rejects", run.max_rejects);
  py::dict records;
  take(given, "records", records);
  for (const auto& [resource, value] : records) {
    run.given.emplace_back(resource.cast<std::string>(),
                           records_of(py::reinterpret_borrow<py::object>(value), caller));
  }
  return run;
}

FollowOptions follow_options_of(const py::dict& given) {
  FollowOptions how;
  take(given, "events", how.events);
  take(given, "until_idle_seconds", how.until_idle_seconds);
  take(given, "metrics", how.metrics);
  take(given, "slot", how.slot);
  take(given, "resources", how.resources);
  take(given, "connections", how.connections);
  take(given, "max_delete_share", how.max_delete_share);
  take(given, "retry_seconds", how.retry_seconds);
  return how;
}

// A follower may ask far more often than it is worth taking the GIL.
std::function<bool()> stop_test(Caller& caller, const Held& should_stop) {
  using Clock = std::chrono::steady_clock;
  return [&caller, should_stop, next = Clock::time_point()]() mutable {
    bool stops = caller.is_stopping();
    if (stops || Clock::now() < next) return stops;
    next = Clock::now() + std::chrono::milliseconds(50);
    caller.ask([&] { stops = py::bool_((*should_stop)()); });
    return stops;
  };
}

// One call of the engine, whose results come back as texts.
class Command {
 public:
  using Texts = std::vector<std::string>;

  Command(const Manifest& manifest, const py::dict& options)
      : graph_(manifest, options_of(options, *caller)) {}

  py::list run(std::function<Texts(Graph&)> work) {
    const auto texts = std::make_shared<Texts>();
    caller->run(
        [texts, graph = graph_, work = std::move(work)]() mutable { *texts = work(graph); });
    py::list results;
    for (const std::string& text : *texts) results.append(to_str(text));
    return results;
  }

  // The report as JSON, and as the command line prints it.
  py::list report(std::function<Report(Graph&)> work) {
    return run([work = std::move(work)](Graph& graph) {
      const Report report = work(graph);
      std::string text;
      if (report.plan) {
        for (const std::string& line : cli::lines_of(*report.plan))
          text += cli::printable(line, false) + "\n";
      }
      return Texts{report.to_json(), text + cli::summary_of(report)};
    });
  }

  std::shared_ptr<Caller> caller = std::make_shared<Caller>();

 private:
  Graph graph_;
};

py::list follow(const Manifest& manifest, const py::dict& options, const py::object& should_stop,
                const py::object& on_status) {
  Command command(manifest, options);
  Caller& caller = *command.caller;
  caller.stops_itself = true;
  caller.on_status = [&caller, tell = hold(on_status)](const FollowStatus& status) {
    caller.ask([&] {
      (*tell)(to_str(status.position), status.epoch, status.events_per_second, status.lag_seconds,
              status.waiting_events);
    });
  };
  FollowOptions how = follow_options_of(options);
  how.should_stop = stop_test(caller, hold(should_stop));
  return command.report([how](Graph& graph) { return graph.follow(how); });
}

std::string printed(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines)
    text += (text.empty() ? "" : "\n") + cli::printable(line, false);
  return text;
}

void define_operator_commands(py::module_& module) {
  module.def("why", [](const Manifest& manifest, const py::dict& options, const std::string& type,
                       const py::object& key) {
    WhyOptions how;
    take(options, "limit", how.most_items);
    take(options, "show_values", how.show_values);
    Command command(manifest, options);
    const bool is_texts = py::isinstance<py::list>(key);
    return command.run(
        [type, how, is_texts, texts = is_texts ? key.cast<Command::Texts>() : Command::Texts(),
         given = is_texts ? GivenRecords() : records_of(key, command.caller)](Graph& graph) {
          Command::Texts told;
          for (const Explanation& one :
               is_texts ? graph.why(type, texts, how) : graph.why(type, given, how))
            told.insert(told.end(), {one.to_json(), printed(cli::lines_of(one))});
          return told;
        });
  });
  module.def("status", [](const Manifest& manifest, const py::dict& options) {
    return Command(manifest, options).run([](Graph& graph) {
      const Status status = graph.status();
      return Command::Texts{status.to_json(), printed(cli::lines_of(status)), status.to_html()};
    });
  });
  module.def("backup",
             [](const Manifest& manifest, const py::dict& options, const std::string& path) {
               return Command(manifest, options).run([path](Graph& graph) {
                 return Command::Texts{std::to_string(graph.backup(path))};
               });
             });
  module.def("restore", [](const Manifest& manifest, const py::dict& options,
                           const std::string& path, bool forces) {
    return Command(manifest, options).run([path, forces](Graph& graph) {
      return Command::Texts{std::to_string(graph.restore(path, forces))};
    });
  });
}

}  // namespace

void define_commands(py::module_& module) {
  define_operator_commands(module);
  module.def("follow", follow);
  module.def("drop_slot", [](const Manifest& manifest, const py::dict& options) {
    return Command(manifest, options).run([how = follow_options_of(options)](Graph& graph) {
      return Command::Texts{graph.drop_slot(how).value_or("")};
    });
  });
  module.def("run", [](const Manifest& manifest, const py::dict& options, bool plans) {
    Command command(manifest, options);
    return command.report([plans, run = run_options_of(options, command.caller)](Graph& graph) {
      return plans ? graph.plan(run) : graph.run(run);
    });
  });
  module.def("run_on",
             [](const py::object& given, const Manifest& manifest, const py::dict& options) {
               Command command(manifest, options);
               return command.report([manifest, where = options_of(options, *command.caller),
                                      run = run_options_of(options, command.caller),
                                      host = cluster_of(given, command.caller)](Graph&) {
                 return cluster::run_on(*host, manifest, where, run);
               });
             });
  module.def("delete_vertices", [](const Manifest& manifest, const py::dict& options,
                                   const std::string& type, const py::object& keys, bool erases) {
    Command command(manifest, options);
    return command.report([type, erases, given = records_of(keys, command.caller)](Graph& graph) {
      return graph.delete_vertices_in(type, given, erases ? Removal::erase : Removal::plain);
    });
  });
  module.def("prepare", [](const Manifest& manifest, const py::dict& options, bool clear) {
    return Command(manifest, options).report([clear](Graph& graph) {
      return graph.prepare(clear);
    });
  });
  module.def("holds_data", [](const Manifest& manifest, const py::dict& options) {
    const auto ask = [](Graph& graph) { return Command::Texts(graph.holds_data() ? 1 : 0); };
    return !Command(manifest, options).run(ask).empty();
  });
  module.def("rejects", [](const Manifest& manifest, const py::dict& options, bool with_values) {
    RejectFilter filter;
    take(options, "resources", filter.resources);
    return Command(manifest, options).run([filter, with_values](Graph& graph) {
      Command::Texts lines;
      graph.rejects(filter,
                    [&](const Reject& reject) { lines.push_back(reject.to_json(with_values)); });
      return lines;
    });
  });
}

}  // namespace reknit::python
