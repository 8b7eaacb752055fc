#include "infer/file_groups.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <filesystem>
#include <map>
#include <set>

#include "core/text.h"
#include "infer/names.h"
#include "reknit/error.h"
#include "source/file/file_name.h"
#include "source/file/file_source.h"
#include "source/text/json_text.h"

namespace reknit::infer {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_folder = 3;

std::string regex_for(std::string_view text) {
  std::string regex;
  for (const char byte : text) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").find(byte) != std::string_view::npos) regex += '\\';
    regex += byte;
  }
  return regex;
}

bool holds_records(const std::string& name) {
  static const RE2 prose(R"((?i)(readme|licen[cs]e|notice|copying|changelog)\b.*\.txt)");
  const FileName parts = read_file_name(name);
  return parts.format && !is_side_file(name) && !RE2::FullMatch(name, prose);
}

// As the number is in orders-2026, and not in mp3.
bool is_set_off(const std::string& name, const std::string& stem) {
  return name.find_first_of("-_. ", stem.size()) == stem.size();
}

bool have_same_layout(const FileLayout& left, const FileLayout& right) {
  const auto shape = [](const FileLayout& layout) {
    const FileOptions& options = layout.options;
    return std::tie(layout.columns, options.delimiter, options.encoding, options.skip_rows);
  };
  return shape(left) == shape(right);
}

class GroupFinder {
 public:
  explicit GroupFinder(Observer& observer) : observer_(observer) {}

  void add_source(const fs::path& source) {
    std::error_code ignored;
    if (!fs::is_directory(source, ignored)) return add_file(source, true);
    const std::size_t known = found_;
    add_folder(source, 0);
    if (found_ > known) return;
    throw Error(ErrorKind::source, source.string() + ": the folder holds no file of records",
                "their names end in .csv, .tsv, .txt, .jsonl or .json, with or without .gz or "
                ".zst; give any other file by its name");
  }

  std::vector<FileGroup> groups() {
    // By the folder, and by a pattern that takes any number in the name, as in orders-2026-01.csv.
    static const RE2 numbered(R"((.*?)([-_. ]*\d[-_.\d ]*)(\.[^\d].*))");
    std::map<std::pair<std::string, std::string>, std::vector<FileGroup>> kinds;
    std::map<std::string, std::string> stems;
    for (FileGroup& file : files_) {
      std::string stem;
      std::string number;
      std::string ending;
      const std::string name = fs::path(file.paths[0]).filename();
      const std::string regex =
          RE2::FullMatch(name, numbered, &stem, &number, &ending)
              ? fmt::format(R"(^{}[-_. ]*\d[-_.\d ]*{}$)", regex_for(stem), regex_for(ending))
              : file.regex;
      stems[regex] = stem;
      kinds[{file.folder, regex}].push_back(std::move(file));
    }

    std::vector<FileGroup> groups;
    for (auto& [kind, files] : kinds) {
      const std::string& stem = stems[kind.second];
      if (are_parts(files, kind.second)) {
        join_parts(files, kind.second, stem);
      } else if (files.size() == 1 && !stem.empty() && is_set_off(files[0].name, stem)) {
        files[0].name = stem;  // The date of an export is no part of what it holds.
      }
      for (FileGroup& file : files) groups.push_back(std::move(file));
    }
    return groups;
  }

 private:
  // A folder's own files, or if it has none, those of the folders in it.
  void add_folder(const fs::path& folder, int depth) {
    std::set<fs::path> files;
    std::set<fs::path> folders;
    std::error_code error;
    fs::directory_iterator entry(folder, error);
    for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
      std::error_code ignored;
      const std::string name = entry->path().filename();
      if (entry->is_directory(ignored)) {
        if (!is_side_file(name)) folders.insert(entry->path());
      } else if (holds_records(name)) {
        files.insert(entry->path());
      }
    }
    if (error) {
      throw Error(ErrorKind::source,
                  fmt::format("{}: cannot list the folder: {}", folder.string(), error.message()));
    }
    for (const fs::path& file : files) {
      try {
        add_file(file, false);
      } catch (const Error& failure) {
        warn_of_left_out(failure, observer_);
      }
    }
    if (files.empty() && depth < deepest_folder) {
      for (const fs::path& inner : folders) add_folder(inner, depth + 1);
    } else if (!folders.empty()) {
      observer_.note("these folders are read only if they are named too: " +
                     listed_briefly({folders.begin(), folders.end()}));
    }
  }

  void add_file(const fs::path& path, bool was_named) {
    ++found_;
    std::error_code error;
    const std::string name = path.filename();
    const std::string folder = fs::canonical(fs::absolute(path).parent_path(), error);
    if (!fs::is_regular_file(path, error)) {
      throw Error(ErrorKind::source, path.string() + ": it is not a plain file",
                  "it must be read more than once, so save it as one");
    }
    if (!is_utf8(folder + name) || is_side_file(name)) {
      throw Error(ErrorKind::source, path.string() + ": a connector cannot match this name",
                  "rename it; a name is UTF-8, and has no . or ~$ first and no ~ last");
    }
    if (!seen_.emplace(folder, name).second) return;
    files_.push_back({.name = read_file_name(name).stem,
                      .folder = folder,
                      .regex = "^" + regex_for(name) + "$",
                      .paths = {path},
                      .layout = find_layout(path),
                      .was_named = was_named});
  }

  // The pattern must not take in a file that was left out.
  static bool are_parts(const std::vector<FileGroup>& files, const std::string& regex) {
    const auto is_alike = [&](const FileGroup& file) {
      return have_same_layout(file.layout, files[0].layout);
    };
    return files.size() > 1 && std::all_of(files.begin(), files.end(), is_alike) &&
           matching_files({.folder = files[0].folder, .regex = regex}).size() == files.size();
  }

  static void join_parts(std::vector<FileGroup>& files, const std::string& regex,
                         const std::string& stem) {
    static const std::set<std::string> vague = {"", "part", "data", "chunk", "shard", "page"};
    FileGroup& group = files[0];
    group.name =
        vague.contains(to_lower_ascii(stem)) ? fs::path(group.folder).filename().string() : stem;
    group.regex = regex;
    for (std::size_t at = 1; at < files.size(); ++at) group.paths.push_back(files[at].paths[0]);
    files.resize(1);
  }

  Observer& observer_;
  std::vector<FileGroup> files_;
  std::set<std::pair<std::string, std::string>> seen_;
  std::size_t found_ = 0;
};

}  // namespace

std::vector<FileGroup> find_file_groups(const std::vector<std::string>& sources,
                                        Observer& observer) {
  GroupFinder finder(observer);
  for (const std::string& source : sources) finder.add_source(source);
  return finder.groups();
}

void warn_of_left_out(const std::exception& error, Observer& observer) {
  observer.warning(fmt::format("left out {}", error.what()));
}

}  // namespace reknit::infer
