#include "manifest/document.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/limits.h"
#include "manifest/connector_kind.h"
#include "manifest/rgmapping/rgmapping.h"
#include "manifest/stages.h"
#include "reknit/error.h"

namespace reknit {
namespace manifest {
namespace {

// `folder` is where the connectors' `sub_path` starts.
ManifestDocument parse_in(const std::string& folder, std::string_view text,
                          const std::string& path) {
  Problems problems(path);
  const auto translated = [&](rgmapping::TableGraph graph) {
    graph.path = path;
    return reknit::document_of(std::move(graph), problems);
  };
  const auto read = [&] {
    if (rgmapping::is_sql(text, path)) return translated(rgmapping::read_sql(text, problems));
    const YamlTree tree(text, problems);
    return rgmapping::is_rgmapping(tree.root())
               ? translated(rgmapping::read_yaml(tree.root(), problems))
               : document_of(read_draft_in(folder, tree.root(), path, problems), problems);
  };
  ManifestDocument document = read();
  document.folder = folder_of(path);
  document.source_folder = folder;
  document.text_hash = hash_of(text);
  return document;
}

}  // namespace

std::string read_manifest_text(const std::string& path, std::string_view what) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  // Reading just past the limit is enough for the parser to refuse the text.
  while (file && text.size() <= limits::manifest_bytes) {
    file.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file && !file.eof() && path.find("://") != std::string::npos) {
    // It may hold a password.
    throw Error(ErrorKind::manifest, "a URL was given for the " + std::string(what),
                "give the path of a YAML or JSON file, and a graph's URL as --target");
  }
  if (!file && !file.eof()) {
    throw Error(
        ErrorKind::manifest,
        path + ": error: cannot read the " + std::string(what) + ": " + std::strerror(errno),
        "give the path of a YAML or JSON file");
  }
  return text;
}

}  // namespace manifest

ManifestDocument parse_manifest(std::string_view text, const std::string& path) {
  return manifest::parse_in(manifest::folder_of(path), text, path);
}

ManifestDocument parse_without_schema(std::string_view text, const std::string& path) {
  using namespace manifest;
  Problems problems(path);
  const YamlTree tree(text, problems);
  Draft draft{path, folder_of(path)};
  Fields fields(&tree.root(), Place::manifest, "ingestion_model bindings", problems);
  read_schema(nullptr, draft, problems);
  read_resources(fields.find("ingestion_model"), draft, problems);
  read_bindings(fields.find("bindings"), draft, problems);
  problems.throw_if_any();
  return {.folder = draft.folder, .connectors = draft.connectors, .source_folder = draft.folder};
}

ManifestDocument parse_connector(std::string_view text, std::string_view kind,
                                 const std::string& path) {
  using namespace manifest;
  Problems problems(path);
  const YamlTree tree(text, problems);
  const std::string folder = folder_of(path);
  const WrittenConnector written =
      read_connector(tree.root(), kind_named(kind), {folder, problems});
  problems.throw_if_any();
  return {.folder = folder, .connectors = {written.connector}, .source_folder = folder};
}

ManifestDocument read_manifest(const std::string& path) {
  return parse_manifest(manifest::read_manifest_text(path), path);
}

ManifestDocument read_manifest(const std::string& path, const std::string& source_folder) {
  return manifest::parse_in(source_folder, manifest::read_manifest_text(path), path);
}

}  // namespace reknit
