#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <filesystem>
#include <utility>

#include "cli/command.h"
#include "cli/reference/commands.h"
#include "core/text.h"
#include "reknit/error.h"

namespace reknit::cli {
namespace {

constexpr std::size_t least_memory_bytes = 1 << 20;
constexpr unsigned most_threads = 1024;

double read_share(const std::string& text) {
  double percent = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
  const bool is_in_range = percent >= 0 && percent <= 100;
  if (std::string_view(end) != "%" || !is_in_range) {
    throw CLI::ValidationError("write a percentage from 0% to 100%, such as 25%");
  }
  return percent / 100;
}

void read_input(const std::string& text, RunOptions& run) {
  const std::size_t equals = text.find('=');
  // A folder may have = in its name, as the partitions of a lake do.
  if (equals != std::string::npos && !CLI::ExistingDirectory(text).empty()) {
    run.inputs.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  } else if (run.input_dir.empty() && !CLI::ExistingFile(text).empty()) {
    run.input_dir = text;
  } else {
    throw CLI::ValidationError("give RESOURCE=FILE for each file, or else one folder");
  }
}

// A URL may have = in its options, but only after its scheme's colon.
void read_connection(const std::string& text, Connections& connections) {
  const std::size_t equals = text.find('=');
  const bool has_proxy = equals < text.find(':');
  connections.add(has_proxy ? text.substr(0, equals) : "",
                  {text.substr(has_proxy ? equals + 1 : 0)});
}

// The parser quotes the words that it cannot place. A URL may hold a password, and the value of an
// unknown flag may be one.
std::string without_secrets(std::string message, const std::vector<std::string>& words) {
  bool follows_flag = false;
  for (const std::string& word : words) {
    const bool is_flag = word.starts_with('-');
    const bool may_be_secret = std::exchange(follows_flag, is_flag) || is_flag ||
                               word.find_first_of(":@") != std::string::npos;
    const std::size_t at = message.rfind(" " + word);
    if (at == std::string::npos || !may_be_secret) continue;
    message.replace(at + 1, word.size(), is_flag ? word.substr(0, word.find('=')) : "***");
  }
  return message;
}

std::string check_folder_of(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  return std::filesystem::is_directory(folder) ? "" : "its folder does not exist";
}

class Flags {
 public:
  explicit Flags(Command& command) : command_(command) {
    app_.set_version_flag("--version", "reknit " REKNIT_VERSION);
    app_.require_subcommand(1);
    add_infer();
    add_writing_commands();
    add_following_commands();
    add_reading_commands();
    add_operator_commands();
    add_export();
    add_ingest();
    add_reference_commands(app_, command_.printout);
  }

  // Returns false if it printed help instead.
  bool parse(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() != 0) refuse(error, argc > 1 ? argv[1] : "");
      app_.exit(error);
      return false;
    }
    command_.name = app_.get_subcommands().front()->get_name();
    return true;
  }

 private:
  [[noreturn]] void refuse(const CLI::ParseError& error, const std::string& first_word) {
    std::vector<std::string> known;
    const auto chosen = app_.get_subcommands();
    if (chosen.empty()) {
      for (const CLI::App* command : app_.get_subcommands({})) known.push_back(command->get_name());
      const std::string hint = did_you_mean(first_word, known);
      throw Error(
          ErrorKind::manifest,
          first_word.empty() ? "no command was given" : "there is no command '" + first_word + "'",
          hint.empty() ? "`reknit --help` lists the commands" : hint);
    }
    for (const CLI::Option* option : chosen.front()->get_options())
      known.push_back(option->get_name());
    const std::vector<std::string> unknown = chosen.front()->remaining();
    const std::string hint = unknown.empty() ? "" : did_you_mean(unknown.front(), known);
    throw Error(
        ErrorKind::manifest, without_secrets(error.what(), unknown),
        hint.empty() ? "`reknit " + chosen.front()->get_name() + " --help` lists its flags" : hint);
  }

  CLI::App& add(const std::string& name, const std::string& purpose) {
    CLI::App& command = *app_.add_subcommand(name, purpose);
    command.add_option("manifest", command_.manifest, "The manifest, in YAML or JSON")->required();
    command.add_flag("--json", command_.json, "Print results as JSON");
    command.add_flag("-q,--quiet", command_.quiet, "Print no progress and no summary");
    return command;
  }

  static void add_memory_limit(CLI::App& command, std::size_t& limit, const std::string& purpose) {
    command.add_option("--memory-limit", limit, purpose)
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
        ->check([](const std::string& bytes) {
          return std::stoull(bytes) < least_memory_bytes ? "give at least 1MiB, as in 512MiB" : "";
        })
        ->type_name("SIZE");
  }

  CLI::App& add_on_graph(const std::string& name, const std::string& purpose) {
    CLI::App& command = add(name, purpose);
    Options& options = command_.options;
    command
        .add_option("--target", options.target,
                    "The graph [REKNIT_TARGET, or sqlite:<name>.db beside the manifest]")
        ->type_name("URL");
    command
        .add_option("--state-dir", options.state_dir,
                    "The ledger [under .reknit/ beside the manifest]")
        ->type_name("DIR");
    command
        .add_option("--staging-dir", options.staging_dir, "Scratch files [under the state folder]")
        ->type_name("DIR");
    add_memory_limit(command, options.memory_limit_bytes, "Memory for sorting and caches [1GiB]");
    command
        .add_option("--threads", options.threads, "Threads that read and cast [one for each core]")
        ->check(CLI::Range(1U, most_threads).description(""))
        ->type_name("N");
    command
        .add_option("--retry-for", options.retry_seconds,
                    "How long to wait for a target that stops answering [60]")
        ->check(CLI::Range(0.0, 1e9).description(""))
        ->type_name("SECONDS");
    return command;
  }

  CLI::App& add_writing(const std::string& name, const std::string& purpose) {
    CLI::App& command = add_on_graph(name, purpose);
    command.add_flag("--take-over", command_.options.take_over,
                     "Adopt a target that holds another ledger's checkpoint");
    command
        .add_option("--chunk-rows", command_.options.chunk_rows,
                    "Rows in one write to the target [what suits it]")
        ->check(CLI::Range(1, 10'000'000).description(""))
        ->type_name("N");
    command
        .add_option("--max-rate", command_.options.max_rate,
                    "Write at most so many rows a second to the target")
        ->check(CLI::Range(0.001, 1e12).description(""))
        ->type_name("ROWS");
    command
        .add_option("--changes", command_.options.changes_path,
                    "Append each created, updated and deleted element here, as JSON lines")
        ->check(check_folder_of)
        ->type_name("FILE");
    command.add_option("--report", command_.report_path, "Write the report here, as JSON")
        ->check(check_folder_of)
        ->type_name("FILE");
    return command;
  }

  void add_query_flags(CLI::App& command) {
    TimeRange& range = command_.run.range;
    command.add_option("--after", range.after, "Read only the rows of tables from this time on")
        ->type_name("TIME");
    command.add_option("--before", range.before, "Read only the rows of tables before this time")
        ->type_name("TIME");
    command.add_option("--time-column", range.column, "Their column, if no time_filter names one")
        ->type_name("NAME");
    add_patch_flag(command);
  }

  void add_patch_flag(CLI::App& command) {
    command.add_option("--patch", command_.patch_paths, "Apply these connector patches, in memory")
        ->allow_extra_args(false)
        ->type_name("FILE");
  }

  static void add_connection_flags(CLI::App& command, Connections& connections) {
    // Flags take effect in the order in which they are added here, so a URL wins over the file.
    command.add_option("--connections", "Where connectors connect, by proxy name, in YAML or JSON")
        ->each([&connections](const std::string& path) { connections.add_from(path); })
        ->type_name("FILE");
    command.add_option("--connection", "Where connectors connect; with PROXY=, those that name it")
        ->each([&connections](const std::string& text) { read_connection(text, connections); })
        ->take_all()
        ->type_name("[PROXY=]URL");
  }

  CLI::App& add_run(const std::string& name, Mode mode, const std::string& purpose) {
    CLI::App& command = add_writing(name, purpose);
    RunOptions& run = command_.run;
    command.preparse_callback([&run, mode](std::size_t) { run.mode = mode; });
    command
        .add_option("--input",
                    "Read RESOURCE=FILE in place of its connectors, or each resource from a folder")
        ->each([&run](const std::string& text) { read_input(text, run); })
        ->take_all()
        ->type_name("INPUT");
    command.add_option("--resource", run.resources, "Run only these resources")
        ->allow_extra_args(false)
        ->type_name("NAME");
    add_connection_flags(command, run.connections);
    add_query_flags(command);
    command.add_flag("--full", run.full, "Read from the start, not from where the last run ended");
    command.add_option("--max-delete", "Refuse to remove more of a resource or an edge type [25%]")
        ->each([&run](const std::string& text) { run.max_delete_share = read_share(text); })
        ->type_name("PERCENT");
    command
        .add_option_function<std::int64_t>(
            "--max-rejects", [&run](std::int64_t most) { run.max_rejects = most; },
            "Refuse a run that rejects more records")
        ->check(CLI::Range(std::int64_t{0}, INT64_MAX).description(""))
        ->type_name("N");
    return command;
  }

  void add_writing_commands() {
    RunOptions& run = command_.run;
    const auto add_load_flags = [&](CLI::App& command) {
      command.add_flag("--rebuild", run.rebuild, "Allow changed identities and sync keys");
    };
    const auto add_sync_flags = [&](CLI::App& command) {
      command.add_flag("--prune", run.prune, "Also remove the owners that are not read");
      command.add_flag("--recheck", run.recheck,
                       "Also rewrite owners whose sync_hash in the target differs");
    };
    add_load_flags(add_run("load", Mode::load,
                           "Make the graph equal the sources, writing only the difference"));
    add_sync_flags(add_run("sync", Mode::sync, "Replace the owners that are read"));
    add_run("upsert", Mode::upsert, "Add and overwrite, and remove nothing");

    CLI::App& plan =
        add_run("plan", Mode::load, "Show what a run would change, and change nothing");
    plan.add_option("--mode", "The run to plan [load]")
        ->check(CLI::IsMember({"load", "sync", "upsert"}))
        ->each([&run](const std::string& mode) {
          run.mode = mode == "load" ? Mode::load : mode == "sync" ? Mode::sync : Mode::upsert;
        });
    plan.add_option("--records", command_.records_path,
                    "Write each record's outcome here, as JSON lines")
        ->type_name("FILE");
    add_load_flags(plan);
    add_sync_flags(plan);

    CLI::App& remove = add_writing("delete", "Remove vertices and their edges");
    remove.add_option("type", command_.type, "The vertex type")->required();
    CLI::Option* keys = remove.add_option("key", command_.keys, "The vertices' keys");
    remove
        .add_option("--keys", command_.keys_path,
                    "A file of keys, with the identity fields as columns")
        ->excludes(keys)
        ->type_name("FILE");
    remove.add_flag("--erase", command_.erase,
                    "Also remove their values from the ledger's files and the rejects");
  }

  void add_following_commands() {
    FollowOptions& how = command_.follow;
    const auto add_source_flags = [&how](CLI::App& command, const std::string& purpose) {
      command.add_option("--events", how.events, purpose)->required()->type_name("SOURCE");
      command.add_option("--slot", how.slot, "PostgreSQL's slot or Kafka's group [one per ledger]")
          ->type_name("NAME");
      add_connection_flags(command, how.connections);
    };
    CLI::App& follow = add_writing("follow", "Apply change events as they come");
    add_source_flags(follow, "A file, -, kafka://host:port/topic,... or postgresql://...");
    add_patch_flag(follow);
    follow
        .add_option_function<double>(
            "--until-idle", [&how](double seconds) { how.until_idle_seconds = seconds; },
            "End once no event has come for this long")
        ->check(CLI::Range(0.0, 1e9).description(""))
        ->type_name("SECONDS");
    follow.add_option("--metrics", how.metrics, "Serve metrics to Prometheus here")
        ->type_name("HOST:PORT");
    follow.add_option("--resource", how.resources, "Follow only these resources")
        ->allow_extra_args(false)
        ->type_name("NAME");
    follow.add_option("--max-delete", "Refuse a snapshot that removes more of a resource [25%]")
        ->each([&how](const std::string& text) { how.max_delete_share = read_share(text); })
        ->type_name("PERCENT");
    CLI::Option* retry = follow.get_option("--retry-for");
    retry->description("How long to wait for a target or a source [for ever]");
    follow.callback([this, retry] {
      if (retry->count() > 0) command_.follow.retry_seconds = command_.options.retry_seconds;
    });

    add_source_flags(add_on_graph("drop-slot", "Drop the PostgreSQL slot that follow made"),
                     "The postgresql://... that follow had");
  }

  void add_reading_commands() {
    CLI::App& check = add("check", "Report every mistake in a manifest");
    check.add_flag("--show-queries", command_.show_queries, "Print what each connector will read");
    add_query_flags(check);

    CLI::App& lift = add("lift", "Add sync_hash to the owned types of a manifest");
    lift.add_option("--aspect", "What to add")->check(CLI::IsMember({"sync"}))->required();
    lift.add_option("-o,--output", command_.output_path, "Where to write it [standard output]")
        ->type_name("FILE");

    add_on_graph("dump", "Print the graph as the target holds it")
        .add_option("--digits", command_.digits, "Round floats to this many digits")
        ->check(CLI::Range(1, 17).description(""))
        ->type_name("N");

    CLI::App& rejects =
        add_writing("rejects", "List invalid, conflicting, dangling and deferred records");
    rejects.add_option("--outcome", "List only these outcomes")
        ->take_all()
        ->each([this](const std::string& name) {
          const auto* found = std::find(outcome_names.begin(), outcome_names.end(), name);
          command_.filter.outcomes.push_back(static_cast<Outcome>(found - outcome_names.begin()));
        })
        ->delimiter(',')
        ->check(CLI::IsMember({"invalid", "conflict", "dangling", "deferred"}));
    rejects.add_option("--resource", command_.filter.resources, "List only these resources")
        ->allow_extra_args(false)
        ->type_name("NAME");
    rejects.add_flag("--retry", command_.retry,
                     "First write the dangling edges whose ends have arrived");
    rejects.add_flag("--show-values", command_.show_values, "Show the offending values");

    add_writing("verify", "Compare the target with the ledger")
        .add_flag("--repair", command_.repair, "Undo the differences");
  }

  void add_operator_commands() {
    CLI::App& why = add_on_graph("why", "Show which records made a vertex, or why it is absent");
    why.add_option("type", command_.type, "The vertex type")->required();
    why.add_option("key", command_.keys, "A value for each of its identity fields")->required();
    why.add_option("--limit", command_.why.most_items,
                   "Show so many items of each list, or with 0 all [100]")
        ->check(CLI::Range(0, 1'000'000'000).description(""))
        ->type_name("N");
    why.add_flag("--show-values", command_.why.show_values,
                 "Show sensitive properties and the offending values of rejects");

    add_on_graph("status", "Show counts, positions, lag, rejects and past runs")
        .add_option("--html", command_.output_path, "Write it here, as one page")
        ->check(check_folder_of)
        ->type_name("FILE");

    add_on_graph("backup", "Write the ledger to one file")
        .add_option("-o,--output", command_.backup_path, "The file")
        ->required()
        ->check(check_folder_of)
        ->type_name("FILE");
    CLI::App& restore = add_on_graph("restore", "Put a backup in the place of the ledger");
    restore.add_option("file", command_.backup_path, "What backup wrote")->required();
    restore.add_flag("--force", command_.force, "Replace even the ledger of another graph");
  }

  void add_infer() {
    CLI::App& command = add("infer", "Draft a manifest from files or a database");
    command.remove_option(command.get_option("manifest"));
    InferOptions& how = command_.infer;
    command.add_option("source", command_.sources, "Files, folders, or URLs of databases")
        ->required();
    command.add_option("-o,--output", how.manifest_path, "Where to write the manifest")
        ->required()
        ->type_name("FILE");
    command.add_flag("--force", command_.force, "Replace that file if it exists");
    command.add_option("--schema", how.schemas, "Read these schemas of a database [public]")
        ->allow_extra_args(false)
        ->type_name("NAME");
    add_memory_limit(command, how.memory_limit_bytes, "Memory for sorting keys [128MiB]");
  }

  void add_export() {
    CLI::App& command = add_on_graph("export", "Write the graph as neo4j-admin CSV or GraphML");
    ExportOptions& how = command_.export_options;
    command.add_option("--format", "What to write")
        ->each([&how](const std::string& name) { how.format = export_format_named(name); })
        ->required()
        ->type_name("FORMAT:{neo4j-admin,graphml}");
    command.add_option("-o,--output", command_.output_path, "The folder of CSV files, or the file")
        ->required()
        ->type_name("PATH");
    command.add_flag("--skip-unfit", how.skips_unfit,
                     "Leave out, with a warning, the values that the format cannot carry");
  }

  // A run that names its manifest and its target as GraFlo's `ingest` does.
  void add_ingest() {
    CLI::App& command = add_run("ingest", Mode::upsert, "Upsert or sync, with GraFlo's flags");
    command.remove_option(command.get_option("manifest"));
    command.remove_option(command.get_option("--target"));
    command.set_version_flag("--version", app_.version());
    command.add_option("--db-config-path", command_.db_config_path, "The target, in YAML or JSON")
        ->required()
        ->type_name("FILE");
    command
        .add_option("--schema-path", command_.manifest,
                    "The manifest; its sub_path starts at the working directory")
        ->required()
        ->type_name("FILE");
    RunOptions& run = command_.run;
    command.add_flag("--sync", run.recheck, "Run `sync --recheck` in place of `upsert`");
    command.callback([&run] { run.mode = run.recheck ? Mode::sync : Mode::upsert; });
  }

  Command& command_;
  CLI::App app_{"Loads records into a property graph and keeps it exactly current.", "reknit"};
};

}  // namespace

std::optional<Command> parse_command(int argc, char** argv) {
  std::string ingest = "ingest";
  std::vector<char*> words(argv, argv + argc);
  if (argc > 0 && std::filesystem::path(argv[0]).filename() == ingest) {
    words.insert(words.begin() + 1, ingest.data());
  }
  Command command{.program = argc > 0 ? argv[0] : "reknit"};
  if (!Flags(command).parse(static_cast<int>(words.size()), words.data())) return std::nullopt;
  return command;
}

}  // namespace reknit::cli
