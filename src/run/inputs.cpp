#include "run/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cast/pipeline.h"
#include "core/lists.h"
#include "core/text.h"
#include "reknit/error.h"
#include "run/source_opener.h"
#include "run/type_filter.h"
#include "source/file/file_source.h"
#include "source/given/given_source.h"
#include "source/sample.h"

namespace reknit {
namespace {

std::vector<std::string> given_files(const RunOptions& run, const std::string& resource) {
  std::vector<std::string> paths;
  for (const auto& [name, path] : run.inputs) {
    if (name == resource) paths.push_back(path);
  }
  return paths;
}

// Whether the run gives the resource anything in place of its connectors.
bool is_given(const RunOptions& run, const std::string& resource) {
  return !run.input_dir.empty() || !given_files(run, resource).empty() ||
         has_given_records(run, resource);
}

void warn_of_windows(const std::vector<Input>& inputs, const ManifestDocument& manifest,
                     const RunOptions& run, const Warn& warn) {
  bool takes_range = false;
  std::set<std::size_t> shared;
  for (const Input& input : inputs) {
    const auto* table =
        input.connector == nullptr ? nullptr : std::get_if<TableConnector>(&input.connector->spec);
    if (table == nullptr) continue;
    const tables::Window window = tables::window_of(*table, run.range);
    takes_range = takes_range || !window.of_run.empty();
    const auto siblings = std::count_if(inputs.begin(), inputs.end(), [&](const Input& other) {
      return other.resource == input.resource;
    });
    if (siblings > 1 && (!window.is_open() || table->time.has_cursor))
      shared.insert(input.resource);
  }
  if (!takes_range && !(run.range.after + run.range.before).empty()) {
    warn(
        "--after and --before limit nothing, since no table of this run names a column for them; "
        "add `time_filter: {column: NAME}`, or pass --time-column NAME");
  }
  if (run.mode == Mode::upsert) return;
  for (const std::size_t index : shared) {
    warn(
        fmt::format("'{}' has a window and several connectors, so an owner that has records in "
                    "more than one of them keeps only those that this run reads",
                    manifest.resources[index].name));
  }
}

void check_flags(const ManifestDocument& manifest, const RunOptions& run) {
  for (const std::string& name : run.resources) check_resource_name(manifest, name);
  for (const auto& input : run.inputs) check_resource_name(manifest, input.first);
  for (const auto& given : run.given) check_resource_name(manifest, given.first);
  for (const std::string& name : run.connectors) {
    if (!index_of_connector(manifest.connectors, name))
      throw UnknownName(fmt::format("the manifest has no connector '{}'", name));
  }
  if (manifest.resources.empty()) {
    throw Error(ErrorKind::manifest, "the manifest has no resources, so there is nothing to read",
                "add them under ingestion_model.resources");
  }
  if ((run.rebuild && run.mode != Mode::load) ||
      ((run.prune || run.recheck) && run.mode != Mode::sync)) {
    throw Error(ErrorKind::manifest,
                "only a load can rebuild, and only a sync can prune or recheck");
  }
  tables::check_range(run.range);
  if (run.rebuild && !run.resources.empty()) {
    throw Error(ErrorKind::manifest,
                "--rebuild reads every resource, so it cannot take --resource");
  }
}

}  // namespace

bool has_given_records(const RunOptions& run, const std::string& resource) {
  return std::any_of(run.given.begin(), run.given.end(),
                     [&](const auto& given) { return given.first == resource; });
}

std::vector<std::string> files_in_place_of(const RunOptions& run, const std::string& resource) {
  std::vector<std::string> paths = given_files(run, resource);
  if (paths.empty() && !run.input_dir.empty() && !has_given_records(run, resource))
    paths.push_back(file_named_after(resource, run.input_dir));
  return paths;
}

FileOptions file_options_for(const ManifestDocument& manifest, const Resource& resource) {
  for (const Connector& connector : manifest.connectors) {
    const auto* file = std::get_if<FileConnector>(&connector.spec);
    if (file != nullptr && connector.feeds(resource.name)) return file->options;
  }
  FileOptions options{.fields_in_any_case = manifest.rgmapping != nullptr};
  if (!resource.encoding.empty()) options.encoding = resource.encoding;
  return options;
}

void check_resource_name(const ManifestDocument& manifest, const std::string& name) {
  std::vector<std::string> known;
  known.reserve(manifest.resources.size());
  for (const Resource& resource : manifest.resources) known.push_back(resource.name);
  if (is_among(name, known)) return;
  throw UnknownName(fmt::format("the manifest has no resource '{}'", name),
                    did_you_mean(name, known));
}

std::vector<std::size_t> choose_resources(const ManifestDocument& manifest, const RunOptions& run) {
  check_flags(manifest, run);
  std::vector<std::size_t> chosen;
  std::string refusals;
  for (std::size_t index = 0; index < manifest.resources.size(); ++index) {
    const std::string& name = manifest.resources[index].name;
    if (!run.resources.empty() && !is_among(name, run.resources)) continue;
    chosen.push_back(index);
    const auto refuse_for = [&](const std::vector<ManifestDocument::Obstacle>& obstacles) {
      for (const auto& obstacle : obstacles) {
        if (obstacle.resource == name)
          refusals += (refusals.empty() ? "" : "\n") + obstacle.message;
      }
    };
    if (run.mode == Mode::sync) refuse_for(manifest.against_sync);
    if (run.mode != Mode::upsert) refuse_for(manifest.against_load);
    if (!is_given(run, name)) refuse_for(manifest.unfed);
  }
  if (!refusals.empty()) throw Error(ErrorKind::manifest, refusals);
  check_vertex_types(manifest, run, chosen);
  return chosen;
}

std::vector<Input> open_inputs(const ManifestDocument& manifest, const RunOptions& run,
                               const std::vector<std::size_t>& resources, Scratch& scratch,
                               const Warn& warn) {
  SourceOpener opener(manifest, run, scratch, warn);
  for (const std::size_t index : resources) {
    const std::string& name = manifest.resources[index].name;
    if (is_given(run, name)) continue;
    for (const Connector& connector : manifest.connectors) {
      if (connector.feeds(name) && opener.is_chosen(connector)) opener.find_connection(connector);
    }
  }

  std::vector<Input> inputs;
  for (const std::size_t index : resources) {
    const Resource& resource = manifest.resources[index];
    const Pipeline pipeline = compile(resource, manifest.resources, manifest.schema);
    const MappedFields fields = pipeline.mapped_fields(manifest.schema, run.mode == Mode::upsert);
    std::vector<std::string> paths = files_in_place_of(run, resource.name);
    const FileOptions options = file_options_for(manifest, resource);
    const std::size_t first = inputs.size();
    if (!paths.empty()) inputs.push_back({index, open_files(paths, options, fields, warn)});
    for (const auto& [name, records] : run.given) {
      if (name == resource.name)
        inputs.push_back({index, open_given(records, "<" + name + ">", options, fields, warn)});
    }
    for (std::size_t at = first; run.max_records && at < inputs.size(); ++at) {
      std::vector<std::unique_ptr<Source>> whole;
      whole.push_back(std::move(inputs[at].source));
      inputs[at].source = sample_of(std::move(whole), run.max_records);
    }
    if (inputs.size() > first) continue;
    for (const Connector& connector : manifest.connectors) {
      if (!connector.feeds(resource.name)) continue;
      inputs.push_back({index, opener.open(connector, {resource, pipeline, fields}), &connector});
    }
  }
  warn_of_windows(inputs, manifest, run, warn);
  return inputs;
}

}  // namespace reknit
