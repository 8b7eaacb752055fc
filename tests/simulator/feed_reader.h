#pragma once

#include <string>
#include <string_view>

#include "facts.h"

namespace reknit::simulator {

// A consumer of the change feed, which keeps its own copy of the graph.
class FeedReader {
 public:
  // Takes the file's new lines, and throws a `Failure` unless they lead to the graph.
  void check(const std::string& file, const Facts& graph);

  // Until the next check, a repair may feed again what the consumer has.
  void expect_repair() { is_strict_ = false; }
  // Another ledger knows only from the target what the consumer has. Where that is not so, the next
  // check starts afresh.
  void note_other_ledger(bool is_all_fed);
  void note_target_went_back();

 private:
  void take(std::string_view line);

  std::string taken_;
  Facts copy_;
  bool is_strict_ = true;
  bool has_other_ledger_ = false;
  bool has_gap_ = false;
};

}  // namespace reknit::simulator
