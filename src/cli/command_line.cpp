#include "cli/command_line.h"

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/infer_output.h"
#include "cli/operator_output.h"
#include "cli/stop_signals.h"
#include "core/json.h"
#include "core/text.h"
#include "reknit/db_config.h"
#include "reknit/graph.h"

namespace reknit::cli {
namespace {

enum class Exit {
  done = 0,
  differences = 1,
  refused = 2,
  rejects = 3,
  failed = 4,
  guarded = 5,
  bug = 70
};

Exit exit_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::manifest:
      return Exit::refused;
    case ErrorKind::guard:
      return Exit::guarded;
    case ErrorKind::internal:
      return Exit::bug;
    default:
      return Exit::failed;
  }
}

class OutputFile {
 public:
  explicit OutputFile(const std::string& path) : path_(path), file_(path, std::ios::binary) {
    check();
  }

  void write(const std::string& text) { file_ << text; }
  void close() {
    file_.close();
    check();
  }

 private:
  void check() const {
    if (!file_)
      throw Error(ErrorKind::target, "cannot write " + path_, "check that its folder exists");
  }

  std::string path_;
  std::ofstream file_;
};

void write_file(const std::string& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  file.close();
}

// Asked before the sources are read, which may take long.
void check_new_manifest(const std::filesystem::path& path, bool may_replace) {
  std::error_code ignored;
  if (path.empty() || is_directory(path, ignored)) {
    throw Error(ErrorKind::manifest, "-o must name a file", "write it as in -o graph.yaml");
  }
  if (path.has_parent_path() && !is_directory(path.parent_path(), ignored)) {
    throw Error(ErrorKind::manifest, "there is no folder " + path.parent_path().string(),
                "make it first, or give -o another path");
  }
  if (is_regular_file(path, ignored) && file_size(path, ignored) > 0 && !may_replace) {
    throw Error(ErrorKind::manifest, path.string() + " already exists",
                "give -o another name, or add --force to replace it");
  }
}

void check_manifest_is_no_output(const Command& command) {
  std::error_code ignored;
  for (const std::string& path : {command.output_path, command.report_path, command.records_path,
                                  command.options.changes_path}) {
    if (std::filesystem::equivalent(path, command.manifest, ignored))
      throw Error(ErrorKind::manifest, path + " is the manifest", "write to another file");
  }
}

// Messages about a manifest already say where they are and what they are.
std::string as_error(const std::string& message) {
  return message.find(": error: ") < message.find('\n') ? message : "error: " + message;
}

class Program {
 public:
  Program(Command command, Console& console) : command_(std::move(command)), console_(console) {
    command_.options.observer = &console;
  }

  Exit run() {
    const std::string& name = command_.name;
    if (!command_.printout.empty()) return print(command_.printout);
    if (name == "infer") return infer();
    if (name == "lift") return lift();
    // An export replaces nothing but an earlier one.
    if (name != "export") check_manifest_is_no_output(command_);
    Manifest manifest = name == "ingest" ? Manifest::read(command_.manifest, ".")
                                         : Manifest::read(command_.manifest);
    for (const std::string& path : command_.patch_paths) manifest.patch_from(path);
    if (name == "check") return check(manifest);
    if (name == "ingest") {
      command_.options.target = target_of_db_config(command_.db_config_path, manifest.graph_name());
    }

    Graph graph(manifest, command_.options);
    if (name == "dump") return dump(graph);
    if (name == "export") return export_graph(graph);
    if (name == "rejects") return rejects(graph);
    if (name == "verify") return verify(graph);
    if (name == "delete") return conclude(remove(graph), command_.json);
    if (name == "why") return why(graph);
    if (name == "status") return status(graph);
    if (name == "backup" || name == "restore") return copy_ledger(graph);
    if (name == "drop-slot") return drop_slot(graph);
    for (const std::string& warning : manifest.warnings()) console_.say(warning);
    if (name == "follow") return follow(graph);
    if (name == "plan") return plan(graph);
    return conclude(graph.run(command_.run), command_.json);
  }

 private:
  LineSink results() {
    return [this](std::string_view line) { console_.result(line); };
  }

  Exit print(std::string_view text) {
    console_.result(text.substr(0, text.find_last_not_of('\n') + 1));
    return Exit::done;
  }

  Exit conclude(const Report& report, bool prints_json) {
    console_.say(summary_of(report));
    if (prints_json) console_.result(report.to_json());
    if (!command_.report_path.empty()) write_file(command_.report_path, report.to_json() + "\n");
    return report.records.rejected() + report.unapplied > 0 ? Exit::rejects : Exit::done;
  }

  Exit plan(const Graph& graph) {
    std::optional<OutputFile> file;
    std::function<void(const RecordOutcome&)> record;
    if (!command_.records_path.empty()) {
      file.emplace(command_.records_path);
      record = [&](const RecordOutcome& outcome) { file->write(outcome.to_json() + "\n"); };
    }
    const Report report = graph.plan(command_.run, record);
    if (file) file->close();
    if (!command_.json) show(lines_of(*report.plan));
    return conclude(report, command_.json);
  }

  Exit follow(Graph& graph) {
    const StopSignals signals;
    command_.follow.should_stop = StopSignals::has_come;
    const Exit exit = conclude(graph.follow(command_.follow), command_.json);
    // A service that is told to stop has not failed, whatever it rejected while it ran.
    return StopSignals::has_come() ? Exit::done : exit;
  }

  Exit drop_slot(Graph& graph) {
    const std::optional<std::string> slot = graph.drop_slot(command_.follow);
    console_.say(slot ? "dropped the slot " + *slot : "there is no such slot");
    if (command_.json) {
      std::string json;
      JsonObject(json).text("dropped", slot.value_or("")).close();
      console_.result(json);
    }
    return Exit::done;
  }

  Exit infer() {
    const std::string& path = command_.infer.manifest_path;
    check_new_manifest(path, command_.force);
    command_.infer.observer = &console_;
    const InferredManifest inferred = infer_manifest(command_.sources, command_.infer);
    write_file(path, inferred.text);
    const std::string next = next_command(command_.program, path, inferred);
    console_.say(summary_of(inferred, path, next));
    if (command_.json) console_.result(json_of(inferred, next));
    return Exit::done;
  }

  Exit lift() {
    const std::string text = Manifest::lift_for_sync(command_.manifest);
    if (command_.output_path.empty()) return print(text);
    write_file(command_.output_path, text);
    return Exit::done;
  }

  Exit check(const Manifest& manifest) {
    Value warnings{.kind = ValueKind::list};
    for (const auto& messages : {manifest.warnings(), manifest.obstacles()}) {
      for (const std::string& message : messages) {
        console_.tell(message);
        warnings.items.push_back({.kind = ValueKind::text, .text = message});
      }
    }
    console_.say(fmt::format("{} is valid: {}", command_.manifest, manifest.summary()));
    const std::string connectors = command_.show_queries ? show_queries(manifest) : "";
    if (command_.json) {
      std::string json;
      JsonObject object(json);
      put_json_value(object.text("name", manifest.name()).field("warnings"), warnings);
      if (command_.show_queries) object.field("connectors") += "[" + connectors + "]";
      object.close();
      console_.result(json);
    }
    return Exit::done;
  }

  // With --json it returns the items of a list, and prints nothing.
  std::string show_queries(const Manifest& manifest) {
    std::string json;
    for (const ConnectorInfo& connector : manifest.connectors()) {
      const std::string query = manifest.build_query(connector.hash, command_.run.range);
      Value resources{.kind = ValueKind::list};
      std::string heading = fmt::format("-- {}{}{}", connector.name,
                                        connector.name.empty() ? "" : " ", connector.hash);
      for (const std::string& name : connector.resources) {
        heading += (resources.items.empty() ? ", for " : ", ") + name;
        resources.items.push_back({.kind = ValueKind::text, .text = name});
      }
      if (!command_.json) {
        console_.result(printable(heading + (connector.is_patched ? " (patched)" : ""), false));
        console_.result(printable(query, true));
        continue;
      }
      JsonObject object(json.empty() ? json : json += ",");
      object.text("name", connector.name).text("hash", connector.hash).text("kind", connector.kind);
      put_json_value(object.field("resources"), resources);
      object.text("query", query).close();
    }
    return json;
  }

  void show(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) console_.result(printable(line, false));
  }

  Exit why(const Graph& graph) {
    for (const Explanation& explanation : graph.why(command_.type, command_.keys, command_.why))
      command_.json ? console_.result(explanation.to_json()) : show(lines_of(explanation));
    return Exit::done;
  }

  Exit status(const Graph& graph) {
    const Status status = graph.status();
    if (!command_.output_path.empty()) write_file(command_.output_path, status.to_html());
    if (command_.json) {
      console_.result(status.to_json());
    } else if (command_.output_path.empty()) {
      show(lines_of(status));
    }
    return Exit::done;
  }

  Exit copy_ledger(Graph& graph) {
    const std::string& path = command_.backup_path;
    const bool restores = command_.name == "restore";
    const std::uint64_t epoch = restores ? graph.restore(path, command_.force) : graph.backup(path);
    console_.say(
        restores
            ? fmt::format("restored epoch {}; now `load` or `follow` brings the graph up to date",
                          epoch)
            : fmt::format("wrote epoch {} to {}", epoch, path));
    if (command_.json) {
      std::string json;
      JsonObject(json).number("epoch", epoch).close();
      console_.result(json);
    }
    return Exit::done;
  }

  Exit dump(const Graph& graph) {
    graph.dump(results(), command_.digits);
    return Exit::done;
  }

  Exit export_graph(const Graph& graph) {
    const std::string& path = command_.output_path;
    const ExportSummary summary = graph.export_to(path, command_.export_options);
    console_.say(fmt::format("wrote {} {} and {} to {}", summary.vertices,
                             summary.vertices == 1 ? "vertex" : "vertices",
                             counted(summary.edges, "edge"), path));
    if (!summary.import_command.empty()) {
      console_.say("to import them, run this in that folder:\n  " + summary.import_command);
    }
    if (command_.json) {
      std::string json;
      JsonObject object(json);
      object.number("vertices", summary.vertices).number("edges", summary.edges);
      object.number("skipped_values", summary.skipped_values).close();
      console_.result(json);
    }
    return Exit::done;
  }

  Report remove(Graph& graph) const {
    const Removal removal = command_.erase ? Removal::erase : Removal::plain;
    if (!command_.keys_path.empty())
      return graph.delete_vertices_in(command_.type, command_.keys_path, removal);
    if (command_.keys.empty()) {
      throw Error(ErrorKind::manifest, "no key was given",
                  "name keys after the type, or give --keys FILE");
    }
    std::vector<std::vector<std::string>> keys;
    keys.reserve(command_.keys.size());
    for (const std::string& key : command_.keys) keys.push_back({key});
    return graph.delete_vertices(command_.type, keys, removal);
  }

  Exit rejects(Graph& graph) {
    if (command_.retry) conclude(graph.retry_rejects(), false);
    bool has_any = false;
    graph.rejects(command_.filter, [&](const Reject& reject) {
      has_any = true;
      if (command_.json) return console_.result(reject.to_json(command_.show_values));
      show({line_of(reject, command_.show_values)});
    });
    if (!has_any) console_.say("no record is rejected or deferred");
    return Exit::done;
  }

  Exit verify(Graph& graph) {
    if (command_.repair) return conclude(graph.repair(results()), false);
    const std::uint64_t count = graph.verify(results());
    console_.say(count == 0 ? "the target equals the ledger"
                            : counted(count, "difference") + "; `verify --repair` undoes them");
    return count == 0 ? Exit::done : Exit::differences;
  }

  Command command_;
  Console& console_;
};

Exit run(int argc, char** argv) {
  try {
    std::optional<Command> command = parse_command(argc, argv);
    if (!command) return Exit::done;
    Console console(command->quiet);
    const Exit exit = Program(std::move(*command), console).run();
    console.flush();
    return exit;
  } catch (const Error& error) {
    Console(false).tell(as_error(error.what()));
    return exit_for(error.kind());
  } catch (const std::bad_alloc&) {
    Console(false).tell("error: out of memory\n  hint: lower --memory-limit or --threads");
    return Exit::failed;
  } catch (const std::exception& error) {
    Console(false).tell(fmt::format("error: a bug in Reknit: {}", error.what()));
    return Exit::bug;
  }
}

}  // namespace

int run_command_line(int argc, char** argv) {
  const Exit exit = run(argc, argv);
  // A host process may go on to write through buffers of its own.
  std::fflush(stdout);
  return static_cast<int>(exit);
}

}  // namespace reknit::cli
