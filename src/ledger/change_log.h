#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/schema.h"
#include "ledger/store/store.h"
#include "reknit/report.h"

// An epoch's changes commit with it, and stay in the ledger until the change feed has them.
namespace reknit {

class ChangeLog {
 public:
  ChangeLog(Writes& writes, std::uint64_t epoch) : writes_(writes), epoch_(epoch) {}

  // `properties` are all that the element has afterwards.
  void add(const Schema& schema, Change change, std::string_view element,
           std::string_view properties);
  void flush();

 private:
  void write(std::size_t section);

  Writes& writes_;
  std::uint64_t epoch_;
  // In an order in which no edge lacks an end: what a rebuild replaced, in two sections; vertices;
  // edges; deleted vertices.
  std::array<std::string, 5> pages_;
  std::uint64_t page_count_ = 0;
};

// What the keys of an epoch's pages start with.
std::string change_pages_of(std::uint64_t epoch);
std::uint64_t epoch_of_change_page(std::string_view key);
// As JSON lines. Call once the epoch is delivered, since the target may keep some vertices.
std::string lines_of_change_page(const Store& store, const Schema& schema, std::string_view key,
                                 std::string_view page);

}  // namespace reknit
