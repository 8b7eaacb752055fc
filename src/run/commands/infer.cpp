#include "reknit/infer.h"

#include <fmt/core.h>

#include <filesystem>

#include "infer/database_survey.h"
#include "infer/file_survey.h"
#include "infer/manifest_text.h"
#include "infer/sources.h"
#include "reknit/error.h"
#include "reknit/manifest.h"
#include "source/text/json_text.h"

namespace reknit {
namespace {

void append_survey(infer::Survey& whole, infer::Survey part) {
  const std::size_t offset = whole.size();
  for (infer::Table& table : part) {
    for (infer::Reference& reference : table.references) reference.table += offset;
    whole.push_back(std::move(table));
  }
}

// The default target is <name>.db beside the manifest. That must not be a source, nor any other
// database that happens to lie there.
std::string graph_name_for(const std::filesystem::path& manifest, const infer::Sources& sources) {
  std::string name = manifest.stem();
  if (name.empty() || !is_utf8(name)) name = "graph";
  std::replace(name.begin(), name.end(), '\\', '_');
  std::error_code ignored;
  const std::filesystem::path folder = manifest.parent_path();
  const bool is_redrafted = exists(manifest, ignored) && exists(folder / ".reknit", ignored);
  for (;; name += "_graph") {
    const std::filesystem::path target = folder / (name + ".db");
    const auto is_target = [&](const infer::DatabaseSource& database) {
      return equivalent(target, database.file, ignored);
    };
    if (!exists(target, ignored) ||
        (is_redrafted &&
         std::none_of(sources.databases.begin(), sources.databases.end(), is_target))) {
      return name;
    }
  }
}

InferredResource describe_resource(const infer::Table& table, const infer::Design& design,
                                   const std::vector<infer::Design>& designs) {
  InferredResource resource{design.resource, table.records, design.vertex,
                            table.names_of(table.key)};
  for (const infer::DesignedEdge& edge : design.edges) {
    resource.edges.push_back(fmt::format("{} -[{}]-> {}", designs[edge.source].vertex,
                                         edge.relation, designs[edge.target].vertex));
  }
  return resource;
}

}  // namespace

InferredManifest infer_manifest(const std::vector<std::string>& sources,
                                const InferOptions& options) {
  Observer nobody;
  Observer& observer = options.observer != nullptr ? *options.observer : nobody;
  const infer::Sources sorted = infer::sort_sources(sources);
  if (sorted.databases.empty() && !options.schemas.empty()) {
    throw Error(ErrorKind::manifest, "a schema was named, but no source is a database",
                "leave out --schema");
  }

  InferredManifest inferred;
  infer::Survey survey;
  for (const auto& [connection, for_runs, file] : sorted.databases) {
    append_survey(survey,
                  infer::survey_database(connection, for_runs.proxy, options.schemas, observer));
    inferred.connections.push_back(for_runs);
  }
  if (!sorted.files.empty()) {
    append_survey(survey, infer::survey_files(sorted.files, options, observer));
  }

  const std::vector<infer::Design> designs = infer::design_graph(survey);
  for (std::size_t at = 0; at < survey.size(); ++at) {
    inferred.resources.push_back(describe_resource(survey[at], designs[at], designs));
  }
  inferred.text =
      infer::manifest_text(graph_name_for(options.manifest_path, sorted), survey, designs);
  // Sources may be too many for one manifest, and that is better said now.
  inferred.summary = Manifest::parse(inferred.text, options.manifest_path).summary();
  return inferred;
}

}  // namespace reknit
