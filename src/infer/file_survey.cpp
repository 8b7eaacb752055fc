#include "infer/file_survey.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/lists.h"
#include "core/text.h"
#include "infer/file_references.h"
#include "infer/yaml_spelling.h"
#include "reknit/error.h"
#include "source/file/file_name.h"

namespace reknit::infer {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_unique_columns = 8;
// A column that is named as the key stays the key if this share of its values are distinct.
constexpr double nearly_unique_share = 0.95;
// In fewer records, being unique says little about a column.
constexpr std::uint64_t least_telling_records = 10;

struct ScratchFolder {
  ScratchFolder() = default;
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { fs::remove_all(path, ignored); }

  std::error_code ignored;
  fs::path path = fs::temp_directory_path(ignored) / ("reknit-infer-" + random_id());
};

// Relative where the two are near, so that they can move together.
std::string sub_path_to(const fs::path& folder, const std::string& manifest_path) {
  std::error_code ignored;
  const fs::path typed = fs::absolute(manifest_path, ignored).parent_path().lexically_normal();
  const fs::path relative = folder.lexically_relative(fs::weakly_canonical(typed, ignored));
  const auto ups = std::count(relative.begin(), relative.end(), "..");
  const bool shares_a_folder = ups + 1 < std::distance(typed.begin(), typed.end());
  // Past a symbolic link, .. leads elsewhere.
  const bool leads_there = fs::equivalent((typed / relative).lexically_normal(), folder, ignored);
  return ups == 0 || (ups <= 2 && shares_a_folder && leads_there) ? relative : folder;
}

Words connector_for(const FileGroup& group, const std::string& manifest_path) {
  const FileOptions& options = group.layout.options;
  Words lines = {yaml_entry("sub_path", sub_path_to(group.folder, manifest_path)),
                 yaml_entry("regex", group.regex)};
  const auto add = [&](bool is_set, std::string_view key, const std::string& text) {
    if (is_set) lines.push_back(yaml_entry(key, text));
  };
  const char usual_delimiter = options.format == FileFormat::tsv ? '\t' : ',';
  const char delimiter = options.delimiter.value_or(usual_delimiter);
  add(!read_file_name(group.paths[0]).format, "format", group.layout.is_csv() ? "csv" : "json");
  add(options.encoding != FileOptions().encoding, "encoding", options.encoding);
  add(delimiter != usual_delimiter || group.layout.columns.size() == 1, "delimiter", {delimiter});
  add(options.decimal.has_value(), "decimal", {options.decimal.value_or('.')});
  add(!options.records_path.empty(), "records_path", options.records_path);
  if (options.skip_rows) lines.push_back(fmt::format("skip_rows: {}", *options.skip_rows));
  if (!options.columns.empty()) lines.push_back("columns: " + yaml_list(options.columns));
  if (!options.null_values.empty())
    lines.push_back("null_values: " + yaml_list(options.null_values));
  return lines;
}

class KeyFinder {
 public:
  KeyFinder(std::vector<FileProfile>& profiles, Scratch& scratch, Observer& observer)
      : profiles_(profiles),
        observer_(observer),
        census_(profiles, scratch, observer),
        counts_(profiles.size()),
        references_(profiles, counts_) {}

  void find() {
    for (std::size_t at = 0; at < profiles_.size(); ++at) find_own_key(at);
    for (std::size_t at = 0; at < profiles_.size(); ++at) doubt_own_key(at);
    for (std::size_t at = 0; at < profiles_.size(); ++at) find_references(at);
    for (FileProfile& profile : profiles_) {
      if (profile.table.key.empty()) find_other_key(profile);
    }
  }

 private:
  static bool could_be_key(const FileProfile& profile, std::size_t at, bool is_alone) {
    const Column& column = profile.table.columns[at];
    using enum PropertyType;
    return !column.is_nullable && profile.columns[at].could_hold_keys() &&
           (column.type == integer || column.type == text || column.type == uuid ||
            (column.type == datetime && !is_alone));
  }

  // The lower, the likelier. A column such as `price` is unique only by chance.
  enum class Claim { named_so, named_like_a_key, first, none };
  Claim claim_of(ColumnPlace place) const {
    if (references_.is_named_as_own_key(place)) return Claim::named_so;
    if (references_.is_named_as_reference(place)) return Claim::none;
    const Column& column = profiles_[place.first].table.columns[place.second];
    const Words words = words_of(column.name);
    const bool is_name = words == Words{"name"} || words == Words{"email"};
    if (ends_with_key_word(words) && !column.is_path) return Claim::named_like_a_key;
    return place.second == 0 || is_name ? Claim::first : Claim::none;
  }

  void find_own_key(std::size_t at) {
    FileProfile& profile = profiles_[at];
    Table& table = profile.table;
    std::vector<std::pair<Claim, std::size_t>> claims;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      const Claim claim = claim_of({at, column});
      if (claim == Claim::named_so && table.columns[column].is_nullable) {
        warn_of(
            table,
            fmt::format("{} is not the key, since it is missing in {}", table.columns[column].name,
                        counted(profile.records() - profile.columns[column].count(), "record")),
            observer_);
      }
      if (claim == Claim::named_so && profile.records() == 0 && table.key.empty())
        table.key = {column};
      if (could_be_key(profile, column, true) &&
          (claim == Claim::named_so || !profile.columns[column].has_repeat())) {
        claims.emplace_back(claim, column);
      }
    }
    std::sort(claims.begin(), claims.end());
    claims.resize(std::min(claims.size(), most_unique_columns));
    std::vector<Places> keys;
    keys.reserve(claims.size());
    for (const auto& [claim, column] : claims) keys.push_back({column});

    std::vector<KeyCount> counts = census_.count(profile, keys);
    const std::uint64_t records = profile.records();
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const std::uint64_t distinct = counts[key].distinct;
      const Claim claim = claims[key].first;
      const bool will_do =
          claim == Claim::named_so
              ? static_cast<double>(distinct) >= nearly_unique_share * static_cast<double>(records)
              : claim != Claim::none && distinct == records;
      if (will_do && table.key.empty()) {
        table.key = keys[key];
        counts_[at] = std::move(counts[key]);
        if (distinct == records) continue;
        warn_of(table,
                fmt::format("{} repeats in {}, and records with one key become one vertex",
                            table.names_of(table.key)[0], counted(records - distinct, "record")),
                observer_);
      } else if (distinct == records && records >= least_telling_records) {
        table.other_keys.push_back(keys[key]);
      }
    }
  }

  // In a file of pairs, the first column may be unique and still hold another file's keys.
  void doubt_own_key(std::size_t at) {
    Table& table = profiles_[at].table;
    if (table.key.empty() || claim_of({at, table.key[0]}) == Claim::named_so) return;
    const std::optional<Reference> reference = references_.find({at, table.key[0]}).reference;
    // Of two files with one key, that with more of the values, or more columns, holds the things.
    const auto weight = [&](const FileProfile& profile) {
      return std::pair(profile.records(), profile.columns.size());
    };
    if (reference && weight(profiles_[reference->table]) >= weight(profiles_[at]) &&
        profiles_[reference->table].table.name != table.name) {
      table.key.clear();
    }
  }

  void find_references(std::size_t at) {
    Table& table = profiles_[at].table;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (is_among(column, table.key)) continue;
      auto [reference, rivals] = references_.find({at, column});
      Words names;
      for (const std::size_t rival : rivals) names.push_back(profiles_[rival].table.name);
      const std::string& name = table.columns[column].name;
      if (reference && !rivals.empty()) {
        warn_of(table,
                fmt::format("{} is taken to refer to {}, but its values are also keys of {}", name,
                            profiles_[reference->table].table.name, listed_briefly(names)),
                observer_);
      } else if (!rivals.empty()) {
        warn_of(table,
                fmt::format("{} makes no edge, but its values are all keys of {}", name,
                            listed_briefly(names)),
                observer_);
      }
      if (reference) table.references.push_back(std::move(*reference));
    }
  }

  // Two references come first. That one of them is unique by itself may be chance.
  void find_other_key(FileProfile& profile) {
    Table& table = profile.table;
    if (profile.records() == 0) return;
    Places ends;
    for (const Reference& reference : table.references) {
      if (could_be_key(profile, reference.columns[0], true)) ends.push_back(reference.columns[0]);
    }
    if (ends.size() == 2 && table.references.size() == 2 &&
        census_.count(profile, {ends})[0].distinct == profile.records()) {
      table.key = ends;
      return;
    }
    // Measures are unique together only by chance, so a key is made of what names or dates things.
    Places parts;
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      if (could_be_key(profile, at, false) &&
          (is_among(at, ends) || !is_measure(table.columns[at]))) {
        parts.push_back(at);
      }
    }
    if (!parts.empty()) table.key = census_.find_composite_key(profile, parts);
    std::erase(table.other_keys, table.key);
  }

  static bool is_measure(const Column& column) {
    static const Words counters = {"year", "month", "day",     "line", "number", "position",
                                   "seq",  "index", "version", "date", "time",   "timestamp"};
    const Words words = words_of(column.name);
    return column.type == PropertyType::integer && !ends_with_key_word(words) &&
           (words.empty() || !is_among(words.back(), counters));
  }

  std::vector<FileProfile>& profiles_;
  Observer& observer_;
  KeyCensus census_;
  std::vector<KeyCount> counts_;  // Of each table's own key.
  ReferenceFinder references_;
};

}  // namespace

Survey survey_files(const std::vector<std::string>& sources, const InferOptions& options,
                    Observer& observer) {
  std::vector<FileProfile> profiles;
  for (const FileGroup& group : find_file_groups(sources, observer)) {
    try {
      profiles.push_back(profile_files(group, observer));
    } catch (const Error& error) {
      if (group.was_named) throw;
      warn_of_left_out(error, observer);
    }
  }
  if (profiles.empty()) {
    throw Error(ErrorKind::source, "none of the files could be read",
                "mend them, or export them again as CSV or JSON lines");
  }

  const ScratchFolder folder;
  Scratch scratch(folder.path, options.memory_limit_bytes);
  KeyFinder(profiles, scratch, observer).find();

  Survey survey;
  for (FileProfile& profile : profiles) {
    profile.table.qualifier = fs::path(profile.group.folder).filename();
    profile.table.connector = connector_for(profile.group, options.manifest_path);
    survey.push_back(std::move(profile.table));
  }
  return survey;
}

}  // namespace reknit::infer
