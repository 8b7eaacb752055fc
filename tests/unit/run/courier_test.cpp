#include "run/courier.h"

#include <gtest/gtest.h>

namespace reknit {
namespace {

TEST(Courier, GoesOnFromPartOfAnEpochUnlessTheLedgerIsABackup) {
  Catalog catalog;
  catalog.delivered = {"ledger", 1, 7};
  catalog.promised = {"ledger", 2, 5};
  const Checkpoint on_the_way{"ledger", 2, 3};
  EXPECT_EQ(rows_landed(catalog, catalog.delivered), 0U);
  EXPECT_EQ(rows_landed(catalog, on_the_way), 3U);

  catalog.is_restored = true;
  EXPECT_EQ(rows_landed(catalog, catalog.delivered), std::nullopt);
  EXPECT_EQ(rows_landed(catalog, on_the_way), std::nullopt);
  EXPECT_EQ(rows_landed(catalog, catalog.promised), 5U);
}

}  // namespace
}  // namespace reknit
