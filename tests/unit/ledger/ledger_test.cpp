#include "ledger/ledger.h"

#include <gtest/gtest.h>

#include "core/element.h"
#include "reknit/error.h"
#include "temporary_folder.h"

namespace reknit {
namespace {

constexpr std::size_t memory_bytes = 16 << 20;

class LedgerTest : public testing::Test {
 protected:
  Ledger open(Store::Access access = Store::Access::write) const {
    return {folder_.path, access, memory_bytes};
  }

  std::string refusal_to_open() const {
    try {
      open();
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::guard);
      return error.what();
    }
    return "it opened";
  }

  // Commits an epoch whose rows have the keys 0 to count - 1, added in two phases out of order.
  void commit_rows(Ledger& ledger, int count) {
    Epoch epoch(ledger.store(), ledger.catalog(), scratch_);
    for (int number = 0; number < count; ++number) {
      const int key = (number + count / 2) % count;
      epoch.outbox.add(key < count / 2 ? Phase::create_vertices : Phase::store_hashes,
                       make_element(VertexTypeId{}, std::to_string(key)), std::string(40, 'x'));
    }
    ledger.commit(epoch, 2);
  }

  const std::string& path() const { return folder_.path; }
  Scratch& scratch() { return scratch_; }

 private:
  TemporaryFolder folder_;
  Scratch scratch_{folder_.path + "/scratch", memory_bytes};
};

TEST_F(LedgerTest, HasOneWriterAndAnyNumberOfReaders) {
  Ledger writer = open();
  commit_rows(writer, 2);
  EXPECT_NE(refusal_to_open().find("holds the lock"), std::string::npos);
  EXPECT_EQ(open(Store::Access::read).catalog().promised,
            (Checkpoint{writer.catalog().ledger_id, 1, 2}));
}

TEST_F(LedgerTest, RefusesAnotherFormat) {
  {
    Store store(path() + "/ledger", Store::Access::write, memory_bytes);
    Writes writes(scratch());
    writes.put(Table::meta, "format", "999");
    store.commit(writes, 1);
  }
  EXPECT_NE(refusal_to_open().find("has format 999"), std::string::npos);
}

TEST_F(LedgerTest, CommitsNoEpochThatChangesNothing) {
  Ledger ledger = open();
  commit_rows(ledger, 0);
  EXPECT_EQ(ledger.catalog().epoch, 0);
}

TEST_F(LedgerTest, AnAdoptionPromisesNothingToTheTarget) {
  {
    Ledger ledger = open();
    Epoch adoption(ledger.store(), ledger.catalog(), scratch());
    adoption.outbox.mute();
    adoption.target_checkpoint = Checkpoint{"another", 7, 3};
    ledger.commit(adoption, 1);
  }
  const Ledger ledger = open();
  EXPECT_EQ(ledger.catalog().epoch, 1);
  EXPECT_EQ(ledger.catalog().promised, Checkpoint());
  EXPECT_FALSE(ledger.has_undelivered_rows());
}

TEST_F(LedgerTest, ResumesTheOutboxAtAnyRowAfterReopening) {
  constexpr int count = 60'000;  // Enough to be committed as files.
  {
    Ledger ledger = open();
    commit_rows(ledger, count);
  }
  const Ledger ledger = open();
  ASSERT_TRUE(ledger.has_undelivered_rows());
  for (const int first : {0, 1, count / 2, count - 1, count}) {
    OutboxReader outbox(ledger.store(), 1, first);
    int expected = first;
    for (Chunk chunk; !(chunk = outbox.next_chunk(7000, 200'000)).empty();) {
      std::size_t bytes = 0;
      for (const Batch& batch : chunk) {
        for (const Row& row : batch.rows) {
          ASSERT_EQ(row.key, std::to_string(expected++));
          bytes += row.key.size() + row.patch.size();
        }
      }
      EXPECT_LE(bytes, 200'000);
    }
    EXPECT_EQ(expected, count);
  }
}

}  // namespace
}  // namespace reknit
