#include "source/events/sequencer.h"

#include <gtest/gtest.h>

namespace reknit::events {
namespace {

class EmptyShelf final : public Shelf {
 public:
  void scan(std::string_view /*prefix*/, const Visit& /*visit*/) const override {}
  void put(std::string_view /*key*/, std::string_view /*value*/) override {}
};

TEST(Sequencer, GivesUpOnlyOnTransactionsThatHaveHadTheirTime) {
  EmptyShelf shelf;
  std::vector<std::string> applied;
  Sequencer sequencer({.shelf = shelf,
                       .is_mapped = [](const TableRef&) { return true; },
                       .apply =
                           [&](const Event& event) {
                             if (event.kind == Event::Kind::create) applied.push_back(event.after);
                           },
                       .warn = [](const std::string&) {}});
  const auto add_row = [&](const std::string& id, std::uint64_t order) {
    sequencer.add({.kind = Event::Kind::create,
                   .after = id + std::to_string(order),
                   .transaction = id,
                   .order = order});
  };
  const auto add_end = [&](const std::string& id) {
    sequencer.add({.kind = Event::Kind::commit, .transaction = id, .order = 2});
  };
  sequencer.expect_losses();
  add_row("old", 2);
  add_end("old");
  const std::uint64_t long_ago = sequencer.arrivals();
  add_row("ended", 1);
  add_end("ended");
  add_row("open", 1);
  sequencer.give_up(long_ago);
  EXPECT_EQ(applied, std::vector<std::string>({"old2"}));
  add_row("ended", 2);
  sequencer.give_up(long_ago);
  EXPECT_EQ(applied, std::vector<std::string>({"old2", "ended1", "ended2"}));
}

}  // namespace
}  // namespace reknit::events
