#include "infer/file_profile.h"

#include <fmt/core.h>

#include <map>

#include "core/text.h"
#include "infer/names.h"
#include "reknit/error.h"
#include "source/file/file_source.h"
#include "source/text/record_parser.h"

namespace reknit::infer {
namespace {

constexpr std::size_t most_fields = 1000;
// An object with more names is a map, whose names are data.
constexpr std::size_t most_inner_fields = 50;
constexpr std::size_t deepest_path = 3;

// `origin` is kept at the file that is being read.
void read_files(const FileGroup& group, RecordSink& sink, std::string& origin,
                const std::function<bool()>& wants_more, Observer& observer) {
  const auto source = open_files(group.paths, group.layout.options, {}, {});
  std::uint64_t done = 0;
  while (wants_more()) {
    const std::unique_ptr<Block> block = source->next_block();
    if (!block) break;
    origin = block->origin;
    block->parse(sink);
    done += block->source_bytes;
    observer.progress("read", done, source->size_bytes(), Observer::Unit::bytes);
  }
}

class RecordTaker final : public RecordSink {
 public:
  explicit RecordTaker(const std::function<void(const Node&)>& take) : take_(take) {}

  void accept(const Record& record) override {
    ++count;
    take_(*record.root);
  }
  void reject(std::uint64_t /*line*/, const Rejection& /*rejection*/) override {}

  std::uint64_t count = 0;

 private:
  const std::function<void(const Node&)>& take_;
};

// A field, and the fields of the objects that it holds.
struct FieldTree {
  std::string name;
  ColumnProfile values;
  std::vector<FieldTree> fields;  // In the order in which they were first seen.
  std::map<std::string, std::size_t, std::less<>> places;
  std::uint64_t last_record = 0;
  bool is_whole = false;  // Its objects cannot be taken apart.
};

class Profiler final : public RecordSink {
 public:
  Profiler(const FileGroup& group, Observer& observer) : is_csv_(group.layout.is_csv()) {
    for (const std::string& name : group.layout.columns) field_named(root, name, 0, 0);
    read_files(group, *this, origin_, [] { return true; }, observer);
  }

  void accept(const Record& record) override {
    ++records;
    add_fields(root, *record.root, 0);
  }

  void reject(std::uint64_t line, const Rejection& rejection) override {
    if (rejection.reason.starts_with(wrong_encoding)) ++misencoded;
    if (rejects++ == 0) first_reject = fmt::format("{}:{}: {}", origin_, line, rejection.reason);
  }

  FieldTree root;
  std::uint64_t records = 0;
  std::uint64_t rejects = 0;
  std::uint64_t misencoded = 0;
  std::uint64_t wide_texts = 0;  // Cells of valid UTF-8 that go beyond ASCII.
  std::string first_reject;

 private:
  // Null if there is no room for it, or if a mapping could not name it.
  FieldTree* field_named(FieldTree& parent, std::string_view name, std::size_t likely_place,
                         std::size_t depth) {
    std::vector<FieldTree>& fields = parent.fields;
    if (likely_place < fields.size() && fields[likely_place].name == name) {
      return &fields[likely_place];
    }
    if (const auto found = parent.places.find(name); found != parent.places.end()) {
      return &fields[found->second];
    }
    const bool has_no_path = name.find('.') != std::string_view::npos;
    if (name.empty() || (depth == 0 ? fields.size() == most_fields
                                    : has_no_path || fields.size() == most_inner_fields ||
                                          inner_fields_ == most_fields / 2)) {
      parent.is_whole = true;
      return nullptr;
    }
    if (depth > 0) ++inner_fields_;
    parent.places.emplace(name, fields.size());
    return &fields.emplace_back(FieldTree{.name = std::string(name), .is_whole = has_no_path});
  }

  void add_fields(FieldTree& parent, const Node& object, std::size_t depth) {
    std::size_t place = 0;
    for (const Node* value = object.first_child(); value != object.next(); value = value->next()) {
      FieldTree* field = field_named(parent, value->name, place++, depth);
      if (field == nullptr || value->kind == NodeKind::null) continue;
      if (std::exchange(field->last_record, records) == records) continue;
      field->values.add(*value, is_csv_);
      if (value->has_fields() && depth + 1 < deepest_path && !field->is_whole) {
        add_fields(*field, *value, depth + 1);
      } else {
        field->is_whole = true;
      }
      if (is_csv_ && std::any_of(value->text.begin(), value->text.end(),
                                 [](char byte) { return (byte & 0x80) != 0; })) {
        ++wide_texts;
      }
    }
  }

  bool is_csv_;
  std::string origin_;
  std::size_t inner_fields_ = 0;
};

void add_columns(FieldTree& field, Words path, FileProfile& profile) {
  path.push_back(field.name);
  if (!field.is_whole && !field.fields.empty()) {
    for (FieldTree& inner : field.fields) add_columns(inner, path, profile);
    return;
  }
  profile.table.columns.push_back({.name = joined(path, "."), .is_path = path.size() > 1});
  profile.columns.push_back(std::move(field.values));
  profile.paths.push_back(std::move(path));
}

// One list serves all columns, so NA is null only if it stands among numbers or dates, and nowhere
// among codes, as Namibia does.
Words null_values_of(const std::vector<ColumnProfile>& columns) {
  Words null_values;
  for (std::size_t at = 0; at < null_spellings.size(); ++at) {
    bool is_null = false;
    bool is_code = false;
    for (const ColumnProfile& column : columns) {
      if (column.null_spelling_count(at) == 0) continue;
      is_null = is_null || at < sure_null_spellings || column.is_typed();
      is_code = is_code || (at >= sure_null_spellings && column.holds_short_codes());
    }
    if (is_null && !is_code) null_values.emplace_back(null_spellings[at]);
  }
  return null_values;
}

// Returns the mark that the records will have.
char choose_decimal(const std::vector<ColumnProfile>& columns, FileOptions& options) {
  const auto shows = [&](char mark) {
    return std::any_of(columns.begin(), columns.end(),
                       [&](const ColumnProfile& column) { return column.shows_decimal(mark); });
  };
  if (options.delimiter && shows(',') && !shows('.')) options.decimal = ',';
  if (options.delimiter == ';' && shows('.')) options.decimal = '.';
  return options.decimal.value_or(options.delimiter == ';' ? doubtful_decimal : '\0');
}

}  // namespace

const Node* FileProfile::value_of(const Node& record, std::size_t column) const {
  const Node* value = &record;
  if (record.kind == NodeKind::row && column + 1 < record.size) {
    value = record.first_child() + column;
  } else {
    for (const std::string& name : paths[column]) {
      value = value != nullptr && value->has_fields() ? child_named(*value, name) : nullptr;
    }
  }
  return value != nullptr && value->kind != NodeKind::null ? value : nullptr;
}

void FileProfile::read(const std::function<void(const Node&)>& take, Observer& observer,
                       std::uint64_t most) const {
  RecordTaker taker(take);
  std::string origin;
  read_files(group, taker, origin, [&] { return taker.count < most; }, observer);
}

FileProfile profile_files(FileGroup group, Observer& observer) {
  FileOptions& options = group.layout.options;
  std::optional<Profiler> seen(std::in_place, group, observer);
  if (seen->misencoded > seen->wide_texts && group.layout.is_csv() &&
      options.encoding == FileOptions().encoding) {
    options.encoding = fallback_encoding;
    seen.emplace(group, observer);
  } else if (!group.layout.inner_array.empty() &&
             seen->records + seen->rejects == group.paths.size()) {
    options.records_path = group.layout.inner_array;
    seen.emplace(group, observer);
  }
  if (seen->root.fields.empty() || (seen->records == 0 && seen->rejects > 0)) {
    throw Error(ErrorKind::source,
                seen->rejects > 0 ? seen->first_reject : group.paths[0] + ": it holds no records");
  }

  FileProfile profile{.table = {.name = group.name, .records = seen->records}};
  Table& table = profile.table;
  for (FieldTree& field : seen->root.fields) add_columns(field, {}, profile);
  options.null_values = null_values_of(profile.columns);
  for (ColumnProfile& column : profile.columns) column.settle(options.null_values);
  const char decimal = choose_decimal(profile.columns, options);
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    profile.columns[at].describe(decimal, table.columns[at]);
    table.columns[at].is_nullable = profile.columns[at].count() < seen->records;
  }

  if (options.encoding == fallback_encoding) {
    warn_of(table, fmt::format("it is not UTF-8, and is taken to be {}", fallback_encoding),
            observer);
  }
  if (!group.layout.has_header) {
    warn_of(table, "it seems to have no header, so its columns are numbered", observer);
  }
  if (seen->root.is_whole) {
    warn_of(table,
            fmt::format("fields with no name, or after the first {}, are left out", most_fields),
            observer);
  }
  if (seen->rejects > 0) {
    observer.warning(fmt::format("{}: a load will reject {}, first {}", table.name,
                                 counted(seen->rejects, "record"), seen->first_reject));
  }
  profile.group = std::move(group);
  return profile;
}

}  // namespace reknit::infer
