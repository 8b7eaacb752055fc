#include <gtest/gtest.h>

#include <filesystem>

#include "core/element.h"
#include "core/value.h"
#include "ledger/history.h"
#include "ledger/ledger.h"
#include "temporary_folder.h"

namespace reknit {
namespace {

constexpr std::size_t small_memory_bytes = 16 << 20;

TEST(History, KeepsTheLastRunsInAFileThatStopsGrowing) {
  const TemporaryFolder folder;
  const auto add_run = [&](std::uint64_t number) {
    HistoryEntry(folder.path)
        .write({.run_id = std::to_string(number),
                .state = PastRun::State::done,
                .failure = std::string(1000, 'x'),
                .epoch_before = 2 * number,
                .epoch = 2 * number + 2});
  };
  for (std::uint64_t number = 0; number < remembered_runs; ++number) add_run(number);
  const auto full_size = std::filesystem::file_size(history_path(folder.path));
  add_run(remembered_runs);
  EXPECT_EQ(std::filesystem::file_size(history_path(folder.path)), full_size);

  const std::vector<PastRun> history = read_history(folder.path);
  ASSERT_EQ(history.size(), remembered_runs);
  EXPECT_EQ(history.back().run_id, std::to_string(remembered_runs));
  EXPECT_EQ(run_of_epoch(history, 2), nullptr);
  EXPECT_EQ(run_of_epoch(history, 3)->run_id, "1");
  EXPECT_EQ(run_of_epoch(history, 4)->run_id, "1");
  EXPECT_EQ(run_of_epoch(history, 5)->run_id, "2");
}

TEST(Departures, TheOldestMakeWay) {
  const TemporaryFolder folder;
  Scratch scratch(folder.path + "/scratch", small_memory_bytes);
  Store store(folder.path + "/store", Store::Access::write, small_memory_bytes);
  Catalog catalog;
  catalog.schema.vertices.emplace_back();
  const auto vertex = [](std::uint64_t number) {
    std::string element = make_element(VertexTypeId{});
    put_integer(element, static_cast<std::int64_t>(number));
    return element;
  };
  constexpr std::uint64_t each = least_remembered_departures / 2;
  for (catalog.epoch = 1; catalog.epoch <= 3; ++catalog.epoch) {
    Writes writes(scratch);
    Departures departures(store, writes, catalog);
    for (std::uint64_t index = 0; index < each; ++index)
      departures.add(vertex((catalog.epoch - 1) * each + index));
    departures.close();
    store.commit(writes, 1);
  }
  EXPECT_EQ(departure_of(store, catalog.schema, vertex(each - 1)), std::nullopt);
  EXPECT_EQ(departure_of(store, catalog.schema, vertex(each)), 2);
  EXPECT_EQ(departure_of(store, catalog.schema, vertex(3 * each - 1)), 3);
  EXPECT_EQ(departure_of(store, catalog.schema, vertex(3 * each)), std::nullopt);
}

}  // namespace
}  // namespace reknit
