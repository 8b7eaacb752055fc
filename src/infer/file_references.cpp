#include "infer/file_references.h"

#include <fmt/core.h>

#include <cmath>
#include <set>
#include <span>
#include <tuple>

namespace reknit::infer {
namespace {

// Of a column's distinct values, the share that must be keys.
constexpr double share_with_name = 0.5;
constexpr double share_without_name = 0.9;
// Fewer distinct values than this could be keys by chance.
constexpr std::size_t least_telling_values = 3;
constexpr std::size_t least_telling_numbers = 10;
// Keys that fill less of their range than this are seldom hit by chance.
constexpr double sparse_share = 0.1;
// A column that holds this share of a table's keys leaves no doubt that is worth a warning.
constexpr double covering_share = 0.8;

bool ends_with_words(const Words& whole, const Words& end) {
  return !end.empty() && end.size() <= whole.size() &&
         std::equal(end.rbegin(), end.rend(), whole.rbegin());
}

bool starts_with_words(const Words& whole, const Words& start) {
  return !start.empty() && start.size() <= whole.size() &&
         std::equal(start.begin(), start.end(), whole.begin());
}

bool names_own_kind(const Words& column) {
  static const std::set<std::string> names = {"parent", "manager",    "boss",    "supervisor",
                                              "mentor", "reports to", "reply to"};
  return names.contains(joined(without_key_word(column), " "));
}

double range_of(const ColumnProfile& numbers) {
  return static_cast<double>(numbers.most()) - static_cast<double>(numbers.least()) + 1;
}

}  // namespace

ReferenceFinder::ReferenceFinder(const std::vector<FileProfile>& profiles,
                                 const std::vector<KeyCount>& keys)
    : profiles_(profiles), keys_(keys) {
  for (const FileProfile& profile : profiles) {
    tables_.push_back(singular_words_of(profile.table.name));
    std::vector<Words>& columns = columns_.emplace_back();
    for (const Column& column : profile.table.columns) {
      columns.push_back(singular_words_of(column.name));
    }
  }
}

// `billing_country` and `country_code` mention countries, and `org_id` organisations.
bool ReferenceFinder::mentions(const Words& column, std::size_t table) const {
  const Words thing = without_key_word(column);
  const Words& name = tables_[table];
  if (ends_with_words(thing, name)) return true;
  if (thing.empty() || thing == column || name.empty()) return false;
  return joined(thing, "") == joined(name, "") ||
         (name.size() == 1 && thing.back().size() >= 3 && name[0].starts_with(thing.back()));
}

bool ReferenceFinder::is_named_as_own_key(ColumnPlace column) const {
  const Words& name = name_of(column);
  if (name == Words{"id"}) return true;
  const Words thing = without_key_word(name);
  const Words& table = tables_[column.first];
  return thing != name && (joined(thing, "") == joined(table, "") ||
                           (thing.size() == 1 && mentions(name, column.first)));
}

bool ReferenceFinder::is_named_as_reference(ColumnPlace column) const {
  if (is_named_as_own_key(column)) return false;
  const Words& name = name_of(column);
  if (end_named_by(joined(name, "_")) != End::neither || names_own_kind(name)) return true;
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    if (tables_[table] != tables_[column.first] && mentions(name, table)) return true;
  }
  return false;
}

bool ReferenceFinder::names(ColumnPlace column, std::size_t table) const {
  const Words& name = name_of(column);
  if (mentions(name, table)) return true;
  if (table == column.first) return names_own_kind(name);
  // As `sku` does, where that is the key of products.
  const Words& key = name_of({table, profiles_[table].table.key[0]});
  const bool is_common = key == Words{"id"} || key == Words{"name"} || key == Words{"code"} ||
                         key == Words{"key"} || !profiles_[table].group.layout.has_header;
  if (!is_common && ends_with_words(name, key)) return true;
  // The file person_likes_post.csv names the types of its two ends.
  const End end = end_named_by(joined(name, "_"));
  const Words& file = tables_[column.first];
  return (end == End::source && starts_with_words(file, tables_[table])) ||
         (end == End::target && ends_with_words(file, tables_[table]));
}

ReferenceFinder::Fit ReferenceFinder::fit(ColumnPlace column, std::size_t table) const {
  const FileProfile& target = profiles_[table];
  const auto found = keys_[table].found.find(column);
  if (target.table.key.size() != 1 || found == keys_[table].found.end()) return {};
  const std::size_t key = target.table.key[0];
  const ColumnProfile& values = profiles_[column.first].columns[column.second];
  const Column& own = profiles_[column.first].table.columns[column.second];
  const PropertyType type = own.type == PropertyType::list ? own.item_type : own.type;
  const PropertyType key_type = target.table.columns[key].type;
  // A value that the key's type cannot hold would make its record invalid.
  const bool converts =
      key_type == PropertyType::integer
          ? values.holds_integers()
          : key_type == type || (key_type == PropertyType::text && type == PropertyType::integer);
  if (!converts || column == ColumnPlace(table, key)) return {};

  const std::size_t distinct = values.sample().size();
  Fit fit{table, Evidence::none,
          static_cast<double>(found->second) / static_cast<double>(distinct)};
  if (names(column, table)) {
    if (fit.share >= share_with_name) fit.evidence = Evidence::name;
    return fit;
  }
  // A copy of a file's key is no reference to it.
  const bool is_copy = table == column.first &&
                       found->second == target.columns[key].sample().size() && !values.has_repeat();
  if (fit.share < share_without_name || is_copy || is_named_as_own_key(column)) return fit;

  const Words& name = name_of(column);
  const bool is_end = end_named_by(own.name) != End::neither;
  bool is_telling = distinct >= least_telling_values;
  if (values.holds_integers()) {
    const ColumnProfile& keys = target.columns[key];
    const bool are_sparse = !keys.holds_integers() ||
                            static_cast<double>(target.records()) < sparse_share * range_of(keys);
    const bool is_key_like = ends_with_key_word(name) || (!name.empty() && name.back() == "by");
    const bool spans_keys =
        distinct >= least_telling_numbers && range_of(values) * 2 > range_of(keys);
    is_telling = are_sparse
                     ? distinct >= (is_key_like ? least_telling_values : least_telling_numbers)
                     : is_key_like && spans_keys && fit.share == 1;
    if (is_key_like) fit.evidence = Evidence::weak;
  }
  if (is_end || is_telling) fit.evidence = Evidence::values;
  return fit;
}

ReferenceFinder::Finding ReferenceFinder::find(ColumnPlace column) const {
  std::vector<Fit> fits;
  for (std::size_t table = 0; table < profiles_.size(); ++table) {
    if (const Fit each = fit(column, table); each.evidence != Evidence::none) fits.push_back(each);
  }
  if (fits.empty()) return {};
  // Of tables that hold the values equally well, the smallest is the least likely to by chance.
  const FileProfile& own = profiles_[column.first];
  const auto rank = [&](const Fit& each) {
    const FileProfile& target = profiles_[each.table];
    return std::tuple(each.evidence, target.group.folder == own.group.folder, each.share,
                      -static_cast<double>(target.records()), profiles_.size() - each.table);
  };
  std::sort(fits.begin(), fits.end(),
            [&](const Fit& left, const Fit& right) { return rank(left) > rank(right); });

  Finding finding;
  const Fit& best = fits[0];
  const bool is_sure = best.evidence != Evidence::weak;
  const double distinct = own.columns[column.second].distinct();
  const auto is_covered = [&](const Fit& each) {
    return distinct >= covering_share * static_cast<double>(profiles_[each.table].records());
  };
  for (const Fit& other : std::span(fits).subspan(is_sure ? 1 : 0)) {
    if (is_sure && is_covered(best) && !is_covered(other)) continue;
    if (other.evidence == best.evidence && other.share >= best.share &&
        std::get<1>(rank(other)) == std::get<1>(rank(best))) {
      finding.rivals.push_back(other.table);
    }
  }
  if (!is_sure) return finding;

  const Column& held = own.table.columns[column.second];
  const bool is_whole = best.share == 1;
  finding.reference = {
      .columns = {column.second},
      .table = best.table,
      .fields = {held.name},
      .may_be_null = held.is_nullable,
      .replaces_columns = is_whole && best.evidence == Evidence::name && finding.rivals.empty(),
      .remark = is_whole
                    ? ""
                    : fmt::format("About {}% of the values in {} are not in {}; those edges wait.",
                                  std::ceil(100 * (1 - best.share)), held.name,
                                  profiles_[best.table].table.name)};
  return finding;
}

}  // namespace reknit::infer
