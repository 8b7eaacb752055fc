#include "source/file/file_name.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/host.h"
#include "core/text.h"
#include "reknit/error.h"
#include "source/file/file_source.h"

namespace reknit {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& name) {
  return to_lower_ascii(name.extension().string());
}

// Sorted. A broken link is listed too, so that reading it fails and its records are not pruned.
std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  fs::directory_iterator entry(folder.empty() ? "." : folder, error);
  for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
    std::error_code unknown_type;
    if (!entry->is_directory(unknown_type)) names.push_back(entry->path().filename());
  }
  if (error) {
    throw Error(ErrorKind::source,
                fmt::format("{}: cannot list the folder: {}", folder, error.message()),
                "check the path; `sub_path` starts at the manifest's folder");
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string path_in(const std::string& folder, const std::string& name) {
  return fs::path(folder) / name;
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t shown = 8;
  std::string list = names.empty() ? "no files" : names.front();
  for (std::size_t at = 1; at < std::min(names.size(), shown); ++at) list += ", " + names[at];
  return names.size() > shown ? fmt::format("{} and {} more", list, names.size() - shown) : list;
}

}  // namespace

bool is_side_file(const std::string& name) {
  return name.starts_with('.') || name.starts_with("~$") || name.ends_with('~');
}

FileName read_file_name(const std::string& path) {
  static const std::map<std::string, Compression> compressions = {{".gz", Compression::gzip},
                                                                  {".gzip", Compression::gzip},
                                                                  {".zst", Compression::zstd},
                                                                  {".zstd", Compression::zstd}};
  static const std::map<std::string, FileFormat> formats = {
      {".csv", FileFormat::csv},          {".txt", FileFormat::csv},
      {".tsv", FileFormat::tsv},          {".json", FileFormat::json},
      {".jsonl", FileFormat::json_lines}, {".ndjson", FileFormat::json_lines},
      {".parquet", FileFormat::parquet}};

  FileName result;
  fs::path name = fs::path(path).filename();
  if (const auto found = compressions.find(extension_of(name)); found != compressions.end()) {
    result.compression = found->second;
    name = name.stem();
  }
  if (const auto found = formats.find(extension_of(name)); found != formats.end()) {
    result.format = found->second;
  }
  result.stem = name.stem();
  return result;
}

FileFormat format_of(const std::string& path, const FileOptions& options) {
  const std::optional<FileFormat> named = read_file_name(path).format;
  const std::optional<FileFormat> format =
      options.format && named != FileFormat::parquet ? options.format : named;
  if (format == FileFormat::parquet && current_host() == nullptr) {
    throw Error(ErrorKind::source, path + ": the native program does not read Parquet",
                fmt::format("{}; or export it as CSV or JSON lines", python_package_hint));
  }
  if (format) return *format;
  throw Error(ErrorKind::source, path + ": its name does not tell its format",
              "set the connector's `format`, or use a file that ends in .csv, .tsv, .jsonl, "
              ".json or .parquet, with or without .gz or .zst");
}

std::vector<std::string> matching_files(const FileConnector& connector) {
  return matching_files(connector, names_in(connector.folder));
}

std::vector<std::string> matching_files(const FileConnector& connector,
                                        const std::vector<std::string>& names) {
  const RE2 regex(connector.regex, RE2::Quiet);
  if (!regex.ok()) {
    throw Error(ErrorKind::manifest,
                fmt::format("`regex` '{}' is not valid: {}", connector.regex, regex.error()));
  }
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    if (RE2::PartialMatch(name, regex) && !is_side_file(name)) {
      paths.push_back(path_in(connector.folder, name));
    }
  }
  if (paths.empty()) {
    throw Error(ErrorKind::source,
                fmt::format("{}: no file matches '{}'", connector.folder, connector.regex),
                "check `regex` and `sub_path`; the folder holds " + listed(names));
  }
  return paths;
}

std::string file_named_after(const std::string& resource, const std::string& folder) {
  const std::vector<std::string> names = names_in(folder);
  std::vector<std::string> exact;
  std::vector<std::string> in_any_case;
  for (const std::string& name : names) {
    const FileName parts = read_file_name(name);
    if (!parts.format) continue;
    if (parts.stem == resource) exact.push_back(name);
    if (to_lower_ascii(parts.stem) == to_lower_ascii(resource)) in_any_case.push_back(name);
  }
  const std::vector<std::string>& found = exact.empty() ? in_any_case : exact;
  if (found.empty()) {
    throw Error(ErrorKind::source,
                fmt::format("{}: no file is named after resource '{}'", folder, resource),
                fmt::format("add one such as {}.csv, or a connector; the folder holds {}", resource,
                            listed(names)));
  }
  if (found.size() > 1) {
    throw Error(ErrorKind::source,
                fmt::format("{}: several files are named after resource '{}': {}", folder, resource,
                            listed(found)),
                "keep one, or add a connector whose `regex` picks the ones to read");
  }
  return path_in(folder, found.front());
}

}  // namespace reknit
