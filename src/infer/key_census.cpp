#include "infer/key_census.h"

#include <bit>
#include <numeric>

namespace reknit::infer {
namespace {

constexpr std::size_t most_key_parts = 4;
constexpr std::size_t most_key_columns = 10;  // Among which the parts are sought.
constexpr std::size_t screened_records = 20'000;
constexpr std::size_t keys_in_a_pass = 6;
constexpr int most_passes = 4;

// Sets of at least one, as bits: the smaller first, and then those with earlier columns.
std::vector<unsigned> column_sets(std::size_t columns) {
  std::vector<unsigned> sets((1U << columns) - 1);
  std::iota(sets.begin(), sets.end(), 1U);
  std::erase_if(sets,
                [](unsigned set) { return std::cmp_greater(std::popcount(set), most_key_parts); });
  std::sort(sets.begin(), sets.end(), [](unsigned left, unsigned right) {
    return std::pair(std::popcount(left), left) < std::pair(std::popcount(right), right);
  });
  return sets;
}

Places members_of(unsigned set, const Places& columns) {
  Places members;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if ((set >> at & 1U) != 0) members.push_back(columns[at]);
  }
  return members;
}

// Each row holds the hash of each column.
bool tells_apart(unsigned set, const std::vector<std::vector<std::uint64_t>>& rows) {
  std::vector<std::uint64_t> hashes;
  hashes.reserve(rows.size());
  std::string parts;
  for (const std::vector<std::uint64_t>& row : rows) {
    parts.clear();
    for (std::size_t at = 0; at < row.size(); ++at) {
      if ((set >> at & 1U) != 0) put_fixed(parts, row[at], sizeof row[at]);
    }
    hashes.push_back(hash_of(parts));
  }
  std::sort(hashes.begin(), hashes.end());
  return std::adjacent_find(hashes.begin(), hashes.end()) == hashes.end();
}

}  // namespace

KeyCensus::KeyCensus(const std::vector<FileProfile>& profiles, Scratch& scratch, Observer& observer)
    : scratch_(scratch), observer_(observer) {
  for (std::size_t table = 0; table < profiles.size(); ++table) {
    for (std::size_t column = 0; column < profiles[table].columns.size(); ++column) {
      const ColumnProfile& values = profiles[table].columns[column];
      if (!values.could_hold_keys()) continue;
      for (const std::uint64_t hash : values.sample()) samples_.push_back({hash, {table, column}});
    }
  }
  std::sort(samples_.begin(), samples_.end());
}

std::vector<KeyCount> KeyCensus::count(const FileProfile& profile,
                                       const std::vector<Places>& keys) {
  std::vector<KeyCount> counts(keys.size());
  if (keys.empty()) return counts;
  Sorter sorter(scratch_);
  std::string parts;
  std::string entry;  // The key's number, and the digest of its value.
  const auto add_keys = [&](const Node& record) {
    for (std::size_t key = 0; key < keys.size(); ++key) {
      parts.clear();
      for (const std::size_t column : keys[key]) {
        const Node* value = profile.value_of(record, column);
        if (value != nullptr) parts.append(bytes_of(digest_of_value(*value)));
      }
      if (parts.size() < keys[key].size() * sizeof(Digest)) continue;
      entry.assign(1, static_cast<char>(key));
      sorter.add(
          keys[key].size() == 1 ? entry.append(parts) : entry.append(bytes_of(digest_of(parts))),
          {});
    }
  };
  profile.read(add_keys, observer_);

  entry.clear();
  auto sample = samples_.begin();
  for (SortedReader sorted = sorter.read(); sorted.valid(); sorted.next()) {
    if (sorted.key() == entry) continue;
    entry = sorted.key();
    const auto key = static_cast<std::uint8_t>(entry[0]);
    if (counts[key].distinct++ == 0) sample = samples_.begin();
    if (keys[key].size() > 1) continue;
    const std::uint64_t hash = leading_number(std::string_view(entry).substr(1));
    for (; sample != samples_.end() && sample->first <= hash; ++sample) {
      if (sample->first == hash) ++counts[key].found[sample->second];
    }
  }
  return counts;
}

// The first records rule out most sets, so that few need a pass over all.
Places KeyCensus::find_composite_key(const FileProfile& profile, const Places& columns) {
  Places tried = columns;
  tried.resize(std::min(tried.size(), most_key_columns));
  std::vector<std::vector<std::uint64_t>> rows;
  const auto keep_hashes = [&](const Node& record) {
    if (rows.size() == screened_records) return;
    std::vector<std::uint64_t>& row = rows.emplace_back();
    for (const std::size_t column : tried) {
      const Node* value = profile.value_of(record, column);
      row.push_back(value == nullptr ? 0 : leading_number(bytes_of(digest_of_value(*value))));
    }
  };
  profile.read(keep_hashes, observer_, screened_records);

  const std::vector<unsigned> sets = column_sets(tried.size());
  auto set = sets.begin();
  for (int pass = 0; pass < most_passes; ++pass) {
    std::vector<Places> keys;
    for (; set != sets.end() && keys.size() < keys_in_a_pass; ++set) {
      if (!tells_apart(*set, rows)) continue;
      keys.push_back(members_of(*set, tried));
      if (rows.size() == profile.records()) return keys[0];
    }
    const std::vector<KeyCount> counts = count(profile, keys);
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (counts[at].distinct == profile.records()) return keys[at];
    }
  }
  return {};
}

}  // namespace reknit::infer
