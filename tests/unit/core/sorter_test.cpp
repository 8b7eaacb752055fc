#include "core/sorter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "temporary_folder.h"

namespace reknit {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

// Many equal keys, long shared prefixes, and a few values that outgrow any buffer.
Entries add_random_entries(Sorter& sorter) {
  std::mt19937 random(1);
  Entries entries;
  for (int index = 0; index < 20'000; ++index) {
    std::string key(random() % 20, random() % 2 == 0 ? '\0' : '\xff');
    key += std::to_string(random() % 50);
    const std::string value =
        std::to_string(index) + std::string(index % 5000 == 7 ? 100'000 : 0, 'x');
    sorter.add(key, value);
    entries.emplace_back(key, value);
  }
  std::stable_sort(entries.begin(), entries.end(),
                   [](const auto& left, const auto& right) { return left.first < right.first; });
  return entries;
}

Entries read_all(Sorter& sorter) {
  Entries entries;
  for (SortedReader reader = sorter.read(); reader.valid(); reader.next()) {
    entries.emplace_back(reader.key(), reader.value());
  }
  return entries;
}

TEST(Sorter, SortsStablyWhetherOrNotItSpills) {
  for (const std::size_t memory_bytes : {1U << 18, 1U << 30}) {
    const TemporaryFolder folder;
    Scratch scratch(folder.path, memory_bytes);
    Sorter sorter(scratch);
    const Entries expected = add_random_entries(sorter);
    EXPECT_TRUE(read_all(sorter) == expected);
    EXPECT_TRUE(read_all(sorter) == expected);
    EXPECT_EQ(sorter.has_spilled(), memory_bytes < 1U << 20);
    EXPECT_TRUE(std::filesystem::is_empty(folder.path));
  }
}

TEST(Sorter, RestoresWhatItSaved) {
  const TemporaryFolder folder;
  Scratch scratch(folder.path, 1 << 20);
  std::string saved;
  Entries expected;
  {
    Sorter sorter(scratch, "kept");
    expected = add_random_entries(sorter);
    sorter.save(saved);
  }
  Sorter sorter(scratch, "kept");
  ByteReader in(saved);
  sorter.restore(in);
  EXPECT_TRUE(read_all(sorter) == expected);
}

}  // namespace
}  // namespace reknit
