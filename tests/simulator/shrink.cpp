#include <utility>

#include "history.h"

namespace reknit::simulator {
namespace {

// Makes each change in place, and takes it back unless the history still fails.
class Shrinker {
 public:
  Shrinker(History& history, const std::function<bool(const History&)>& fails)
      : history_(history), fails_(fails) {}

  // Returns whether anything went.
  bool pass() {
    thin(history_.steps);
    for (Step& step : history_.steps) {
      thin(step.faults);
      thin(step.entries);
      for (Entry& entry : step.entries) simplify(entry.record);
      for (bool* flag : {&step.rechecks, &step.ingests_files, &step.lacks_memory}) clear(*flag);
      clear(step.chunk_rows);
      clear(step.skipped_sources);
    }
    for (bool* flag : {&history_.feeds_changes, &history_.has_transactions, &history_.takes_seed})
      clear(*flag);
    return std::exchange(has_shrunk_, false);
  }

 private:
  void simplify(SourceRecord& record) {
    thin(record.items);
    std::vector<Fields*> all = {&record.fields};
    for (Item& item : record.items) {
      clear(item.identity);
      all.insert(all.end(), {&item.of_vertex, &item.of_edge});
    }
    for (Fields* fields : all) {
      clear(fields->number);
      clear(fields->word);
    }
  }

  template <typename Part>
  void thin(std::vector<Part>& parts) {
    for (auto index = std::ssize(parts) - 1; index >= 0; --index) {
      Part part = std::move(parts[index]);
      parts.erase(parts.begin() + index);
      if (!still_fails()) parts.insert(parts.begin() + index, std::move(part));
    }
  }

  template <typename Part>
  void clear(Part& part) {
    if (part == Part()) return;
    Part was = std::exchange(part, Part());
    if (!still_fails()) part = std::move(was);
  }

  bool still_fails() {
    const bool fails = fails_(history_);
    has_shrunk_ = has_shrunk_ || fails;
    return fails;
  }

  History& history_;
  const std::function<bool(const History&)>& fails_;
  bool has_shrunk_ = false;
};

}  // namespace

History shrink(History history, const std::function<bool(const History&)>& fails) {
  for (Shrinker shrinker(history, fails); shrinker.pass();) {
  }
  return history;
}

}  // namespace reknit::simulator
