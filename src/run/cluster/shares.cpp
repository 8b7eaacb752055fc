#include "run/cluster/shares.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/text.h"
#include "reknit/error.h"
#include "source/file/file_name.h"
#include "source/file/file_source.h"
#include "source/table/table_parts.h"

namespace reknit::cluster {
namespace {

// Identical records are numbered across a whole run. Null if the resource makes no such versions.
const VertexType* numbered_type_of(const ManifestDocument& manifest, const Resource& resource) {
  const VertexType* found = nullptr;
  const Pipeline pipeline = compile(resource, manifest.resources, manifest.schema);
  for_each_level(pipeline.root, [&](const LevelProgram& level) {
    for (const VertexProgram& vertex : level.vertices) {
      const VertexType& type = manifest.schema[vertex.type];
      if (type.keeps_versions() && type.version_key.empty() && vertex.gives_values()) found = &type;
    }
  });
  return found;
}

bool has_only_files(const ManifestDocument& manifest, const Resource& resource) {
  bool has_any = false;
  for (const Connector& connector : manifest.connectors) {
    if (!connector.feeds(resource.name)) continue;
    if (!std::holds_alternative<FileConnector>(connector.spec)) return false;
    has_any = true;
  }
  return has_any;
}

Share::Way way_to_read(const std::string& path, const FileOptions& options) {
  const FileFormat format = format_of(path, options);
  const bool is_packed = read_file_name(path).compression != Compression::none;
  // Only there does each line stand alone. A cluster unpacks nothing but gzip, by this very name.
  const bool is_by_line = format == FileFormat::json_lines && options.records_path.empty() &&
                          to_lower_ascii(options.encoding) == "utf-8" &&
                          (!is_packed || path.ends_with(".gz"));
  return is_by_line ? Share::Way::lines : Share::Way::file;
}

void add_share(Shares& all, Share share, Reading reading) {
  share.way = reading.way;
  share.connector = reading.connector;
  all.shares.push_back(std::move(share));
  all.readings.push_back(std::move(reading));
}

void share_files(Shares& all, const ManifestDocument& manifest, std::size_t resource,
                 Cluster& cluster) {
  const std::string& name = manifest.resources[resource].name;
  for (std::size_t index = 0; index < manifest.connectors.size(); ++index) {
    const Connector& connector = manifest.connectors[index];
    if (!connector.feeds(name)) continue;
    FileConnector files = std::get<FileConnector>(connector.spec);
    Listing& listing = all.listings.emplace_back();
    listing.definition = ConnectorInfo{.definition = connector.definition}.definition_json();
    listing.path = files.folder;
    const Cluster::Folder folder = cluster.list(listing.definition, listing.path);
    files.folder = listing.matching.path = folder.path;
    std::vector<std::string> names;
    names.reserve(folder.stamps.size());
    for (const auto& entry : folder.stamps) names.push_back(entry.first);
    for (const std::string& path : matching_files(files, names)) {
      const auto file = folder.stamps.find(std::filesystem::path(path).filename());
      if (file->second.empty()) {
        throw Error(ErrorKind::source, path + ": cannot read the file",
                    "a cluster reads only regular files with names in UTF-8, so mend or remove a "
                    "broken link or a pipe");
      }
      listing.matching.stamps.insert(*file);
      const bool is_url = path.find("://") != std::string::npos;
      add_share(all, {.resource = name, .path = path},
                {way_to_read(path, files.options), resource, index,
                 is_url ? path : std::filesystem::path(path).lexically_normal().string()});
    }
  }
}

bool share_table(Shares& all, const ManifestDocument& manifest, Input& input, unsigned most_parts) {
  const auto table = tables::open_whole_postgres_table(*input.source);
  if (!table) return false;
  const ConnectionUrl url = split_url(table->connection);
  std::string address;
  for (const auto& [name, port] : url.hosts) {
    if (name.empty() || name.starts_with('%')) return false;  // A socket of this machine.
    address += (address.empty() ? "//" : ",") + name + (port.empty() ? "" : ":" + port);
  }
  const auto parts = address.empty() ? std::nullopt : tables::cut_into_parts(*table, most_parts);
  if (!parts) return false;
  address += (url.path.empty() ? "/" : url.path) + (url.query.empty() ? "" : "?" + url.query);
  add_share(all,
            {.resource = manifest.resources[input.resource].name,
             .table = {address, url.user, url.password, parts->preamble, parts->select,
                       parts->conditions}},
            {.way = Share::Way::table,
             .resource = input.resource,
             .connector = static_cast<std::size_t>(input.connector - manifest.connectors.data()),
             .origin = table->plan.origin,
             .columns = table->plan.fields,
             .key_cell = table->plan.key_cell});
  return true;
}

}  // namespace

void reserve_resources(RunOptions& run, const ManifestDocument& manifest, const Cluster& cluster) {
  for (const std::string& name : cluster.frames) check_resource_name(manifest, name);
  for (const Resource& resource : manifest.resources) {
    const bool has_frame = std::ranges::count(cluster.frames, resource.name) > 0;
    const VertexType* numbered = numbered_type_of(manifest, resource);
    if (has_frame && numbered != nullptr) {
      throw Error(ErrorKind::manifest,
                  fmt::format("a cluster cannot read '{}', since only one machine can number the "
                              "versions of {}",
                              resource.name, numbered->manifest_name()),
                  "give that type a `version_key`, or load this resource on one machine");
    }
    if (has_frame ||
        (cluster.frames.empty() && numbered == nullptr && has_only_files(manifest, resource)))
      run.given.emplace_back(resource.name, GivenRecords());
  }
}

Shares share_out(std::vector<Input>& inputs, const ManifestDocument& manifest,
                 const RunOptions& run, Cluster& cluster, Journal& journal) {
  Shares all;
  for (auto first = inputs.begin(); first != inputs.end();) {
    const std::size_t index = first->resource;
    const Resource& resource = manifest.resources[index];
    const auto last = std::find_if(first, inputs.end(),
                                   [&](const Input& input) { return input.resource != index; });
    const std::size_t earlier = all.shares.size();
    const auto is_shared = [&](Input& input) {
      return share_table(all, manifest, input, cluster.table_parts);
    };
    if (!has_given_records(run, resource.name)) {
      if (!cluster.frames.empty() || numbered_type_of(manifest, resource) != nullptr ||
          !std::all_of(first, last, is_shared)) {
        all.shares.resize(earlier);
        all.readings.resize(earlier);
        journal.note(fmt::format("the driver reads '{}' itself", resource.name));
      }
    } else if (cluster.frames.empty()) {
      share_files(all, manifest, index, cluster);
    } else {
      const FileOptions options = file_options_for(manifest, resource);
      add_share(all, {.resource = resource.name},
                {.resource = index,
                 .origin = "<" + resource.name + ">",
                 .null_values = options.null_values,
                 .decimal = options.decimal});
    }
    first = last;
  }
  return all;
}

void check_files_unchanged(const Shares& all, Cluster& cluster) {
  for (const Listing& listing : all.listings) {
    Cluster::Folder now = cluster.list(listing.definition, listing.path);
    for (const auto& [name, stamp] : listing.matching.stamps) {
      if (now.stamps[name] == stamp) continue;
      throw Error(ErrorKind::source,
                  fmt::format("{}: the file changed while the cluster read it; nothing was written",
                              (std::filesystem::path(listing.matching.path) / name).string()),
                  "run again once it is complete");
    }
  }
}

}  // namespace reknit::cluster
