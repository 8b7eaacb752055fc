#include "manifest/stages.h"

#include <algorithm>
#include <filesystem>

namespace reknit::manifest {
namespace {

// Makes the levels on the way, so that descends with the same key become one.
Level& level_at(Level& root, const Path& path) {
  Level* level = &root;
  for (const std::string_view key : path) {
    std::vector<Level>& children = level->children;
    const auto child = std::find_if(children.begin(), children.end(),
                                    [&](const Level& known) { return known.key == key; });
    level = child != children.end() ? &*child
                                    : &children.emplace_back(Level{std::string(key), key.empty()});
  }
  return *level;
}

Resource finish(const DraftResource& draft, const Schema& schema) {
  Resource resource = draft.resource;
  for (const DraftVertexStep& vertex : draft.vertices) {
    level_at(resource.root, vertex.path).vertices.push_back(vertex.step);
  }
  for (const DraftTransform& transform : draft.transforms) {
    level_at(resource.root, transform.path).transforms.push_back(transform.step);
  }
  for (const DraftEdgeStep& edge : draft.edges) {
    level_at(resource.root, edge.path).edges.push_back(edge.step);
  }
  resource.fingerprint = fingerprint_of(resource, draft, schema);
  return resource;
}

}  // namespace

std::string folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).lexically_normal().parent_path().string();
  return folder.empty() ? "." : folder;
}

Draft read_draft_in(const std::string& folder, const YamlNode& root, const std::string& path,
                    Problems& problems) {
  if (root.is_null()) problems.fail({}, "the manifest is empty", "start with 'schema:'");
  Draft draft{path, folder};
  Fields fields(&root, Place::manifest, "schema/graph_schema ingestion_model bindings", problems);
  fields.require("schema");
  read_schema(fields.find("schema"), draft, problems);
  read_resources(fields.find("ingestion_model"), draft, problems);
  read_bindings(fields.find("bindings"), draft, problems);
  resolve_edges(draft, problems);
  resolve_lookups(draft, problems);
  read_profile(draft, problems);
  resolve_owners(draft, problems);
  problems.throw_if_any();
  return draft;
}

Draft read_draft(const YamlNode& root, const std::string& path, Problems& problems) {
  return read_draft_in(folder_of(path), root, path, problems);
}

ManifestDocument document_of(const Draft& draft, Problems& problems) {
  ManifestDocument document{.name = draft.name,
                            .target_namespace = draft.target_namespace,
                            .schema = draft.stored_schema};
  for (const DraftResource& resource : draft.resources) {
    document.resources.push_back(finish(resource, document.schema));
  }
  document.connectors = draft.connectors;
  find_obstacles(draft, problems, document);
  find_warnings(draft, problems);
  document.warnings = problems.warnings();
  return document;
}

}  // namespace reknit::manifest
