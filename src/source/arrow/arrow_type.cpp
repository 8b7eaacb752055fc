#include "source/arrow/arrow_type.h"

#include <charconv>
#include <cstring>
#include <map>
#include <string_view>

#include "core/limits.h"
#include "core/text.h"
#include "source/arrow/taped_value.h"

namespace reknit {
namespace {

using ArrowKind = ArrowType::Kind;

// Metadata is a count, and then names and values that each follow their size.
std::string_view extension_name_of(const ArrowSchema& schema) {
  const char* at = schema.metadata;
  const auto take_size = [&] {
    std::int32_t size = 0;
    std::memcpy(&size, std::exchange(at, at + sizeof size), sizeof size);
    return static_cast<std::size_t>(size);
  };
  const auto take_text = [&] {
    const std::size_t size = take_size();
    return std::string_view(std::exchange(at, at + size), size);
  };
  for (std::size_t left = at != nullptr ? take_size() : 0; left > 0; --left) {
    const std::string_view name = take_text();
    const std::string_view value = take_text();
    if (name == "ARROW:extension:name") return value;
  }
  return {};
}

std::vector<std::int64_t> numbers_listed_in(std::string_view text) {
  std::vector<std::int64_t> numbers;
  while (!text.empty()) {
    const std::string_view rest = cut_from(text, ',');
    std::from_chars(text.begin(), text.end(), numbers.emplace_back());
    text = rest;
  }
  return numbers;
}

// By the part of a format that comes before any colon.
const std::map<std::string_view, ArrowType>& arrow_formats() {
  using enum ArrowKind;
  using enum ArrowType::Extent;
  constexpr std::int64_t milli = 1000;
  constexpr std::int64_t micro = 1000 * milli;
  constexpr std::int64_t nano = 1000 * micro;
  static const std::map<std::string_view, ArrowType> formats = {
      {"n", {null}},
      {"b", {bit}},
      {"c", {integer, fixed, 1}},
      {"s", {integer, fixed, 2}},
      {"i", {integer, fixed, 4}},
      {"l", {integer, fixed, 8}},
      {"C", {natural, fixed, 1}},
      {"S", {natural, fixed, 2}},
      {"I", {natural, fixed, 4}},
      {"L", {natural, fixed, 8}},
      {"e", {real, fixed, 2}},
      {"f", {real, fixed, 4}},
      {"g", {real, fixed, 8}},
      {"d", {decimal}},
      {"u", {text, offsets, 4}},
      {"U", {text, offsets, 8}},
      {"vu", {text, view}},
      {"z", {bytes, offsets, 4}},
      {"Z", {bytes, offsets, 8}},
      {"vz", {bytes, view}},
      {"w", {bytes}},
      {"tdD", {date, fixed, 4, 1}},
      {"tdm", {date, fixed, 8, 86'400 * milli}},
      {"tts", {clock, fixed, 4, 1}},
      {"ttm", {clock, fixed, 4, milli}},
      {"ttu", {clock, fixed, 8, micro}},
      {"ttn", {clock, fixed, 8, nano}},
      {"tss", {timestamp, fixed, 8, 1}},
      {"tsm", {timestamp, fixed, 8, milli}},
      {"tsu", {timestamp, fixed, 8, micro}},
      {"tsn", {timestamp, fixed, 8, nano}},
      {"tDs", {duration, fixed, 8, 1}},
      {"tDm", {duration, fixed, 8, milli}},
      {"tDu", {duration, fixed, 8, micro}},
      {"tDn", {duration, fixed, 8, nano}},
      {"+l", {list, offsets, 4}},
      {"+L", {list, offsets, 8}},
      {"+vl", {list, view, 4}},
      {"+vL", {list, view, 8}},
      {"+w", {list}},
      {"+m", {map, offsets, 4}},
      {"+s", {structure}},
      {"+us", {sparse_union}},
      {"+ud", {dense_union}},
      {"+r", {runs}}};
  return formats;
}

void take_format_details(ArrowType& type, std::string_view details, std::string_view extension) {
  const std::vector<std::int64_t> numbers = numbers_listed_in(details);
  if (type.kind == ArrowKind::decimal) {
    type.scale = numbers.at(1);
    type.width = numbers.size() > 2 ? numbers[2] / 8 : 16;
  } else if (type.kind == ArrowKind::timestamp) {
    if (!details.empty()) type.kind = ArrowKind::instant;  // With a zone, its ticks are in UTC.
  } else if (type.kind == ArrowKind::sparse_union || type.kind == ArrowKind::dense_union) {
    type.codes = numbers;
  } else if (!numbers.empty()) {
    type.width = numbers[0];
  }
  if (extension == "arrow.uuid" && type.width == 16) type.kind = ArrowKind::uuid;
  if (extension == tape_extension_name && type.kind == ArrowKind::bytes)
    type.kind = ArrowKind::tape;
  if (extension == "arrow.bool8" && type.width == 1) type.kind = ArrowKind::byte_flag;
}

std::optional<ArrowType> read_type_at(const ArrowSchema& schema, std::size_t depth,
                                      std::string& unknown) {
  std::string_view format = schema.format;
  const std::string_view details = cut_from(format, ':');
  const std::string_view extension = extension_name_of(schema);
  const auto found = arrow_formats().find(format);
  // A period is stored as a count, which would pass for a number.
  if (extension == "pandas.period" || format.starts_with("ti")) {
    unknown = "a period or an interval";
  } else if (extension == "arrow.opaque" || extension.ends_with("parquet.variant")) {
    unknown = "a variant, or a type that only its maker knows";  // Its bytes are not its value.
  } else if (found == arrow_formats().end()) {
    unknown = "the Arrow format '" + std::string(format) + "'";
  } else if (depth > limits::record_depth) {
    unknown = "more than " + counted(limits::record_depth, "level");
  }
  if (!unknown.empty()) return std::nullopt;

  ArrowType type = found->second;
  take_format_details(type, details, extension);
  std::vector<const ArrowSchema*> inner(schema.children, schema.children + schema.n_children);
  if (schema.dictionary != nullptr) {
    type = {.kind = ArrowKind::dictionary, .children = {type}};
    inner = {schema.dictionary};
  }
  for (const ArrowSchema* child : inner) {
    std::optional<ArrowType> read = read_type_at(*child, depth + 1, unknown);
    if (!read) return std::nullopt;
    type.children.push_back(std::move(*read));
  }
  if (schema.name != nullptr) type.name = schema.name;
  return type;
}

}  // namespace

std::optional<ArrowType> read_arrow_type(const ArrowSchema& schema, std::string& unknown) {
  return read_type_at(schema, 1, unknown);
}

}  // namespace reknit
