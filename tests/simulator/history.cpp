#include "history.h"

#include <algorithm>
#include <set>

namespace reknit::simulator {
namespace {

class Author {
 public:
  explicit Author(std::uint64_t seed)
      : dice_(seed),
        world_(draw_world(dice_)),
        keys_(dice_.between(2, 6)),
        fault_chance_(dice_.among({15, 50, 50, 80})),
        tables_(world_.mappings.size()) {}

  History write() {
    History history{world_, dice_.percent(50), dice_.percent(40), dice_.percent(25)};
    for (const Mapping& mapping : world_.mappings) {
      for (int rows = dice_.between(1, keys_); rows > 0; --rows)
        tables_[mapping.source].push_back(new_record(mapping));
    }
    const int steps = dice_.percent(2) ? dice_.between(10, 30) : dice_.between(2, 6);
    while (std::ssize(history.steps) < steps) history.steps.push_back(new_step(history.steps));
    return history;
  }

 private:
  // They straddle zero and ten, where order as text and order as numbers differ.
  int new_id() { return 4 * dice_.below(keys_) - 4; }

  Fields new_fields() {
    return {dice_.among({"", "null", "1", "2", "3"}),
            dice_.among({"", "", "null", R"("ash")", R"("elm")", R"("")"})};
  }

  SourceRecord new_record(const Mapping& mapping) {
    SourceRecord record{
        mapping.source, {new_id(), dice_.below(keys_)}, dice_.between(8, 11), new_fields()};
    // No rule orders two mentions of a vertex in one record, so only the first has values.
    std::set<std::pair<int, int>> valued = {{mapping.vertex, record.key.id}};
    for (const Tie& tie : mapping.ties) {
      for (const int id : std::set{new_id(), new_id()}) {
        if (dice_.percent(35)) continue;
        const bool is_first = valued.emplace(tie.far_vertex, id).second;
        record.items.push_back({tie.edge, id, is_first ? new_fields() : Fields(), new_fields(),
                                dice_.among({"", R"("a")", R"("b")"})});
      }
    }
    return record;
  }

  // Changes one row of the source, and gives that as an event.
  Entry change(const Mapping& mapping) {
    std::vector<SourceRecord>& rows = tables_[mapping.source];
    if (rows.empty() || dice_.percent(25)) {
      const auto place = rows.begin() + dice_.below(rows.size() + 1);
      return {*rows.insert(place, new_record(mapping)), 'c'};
    }
    const auto row = rows.begin() + dice_.below(rows.size());
    Entry event{*row, 'd', row->key};
    const int choice = dice_.below(10);
    if (choice < 3) {
      rows.erase(row);
      return event;
    }
    if (choice < 6) row->fields = new_fields();
    if (choice == 6) row->stamp = dice_.between(8, 11);
    if (choice == 7 && !row->items.empty()) row->items.pop_back();
    if (choice > 7) *row = new_record(mapping);
    return {*row, 'u', choice > 7 || dice_.percent(50) ? event.old_key : std::nullopt};
  }

  void spoil(Entry& entry) {
    std::vector<Item>& items = entry.record.items;
    Item* const item = items.empty() ? nullptr : &items[dice_.below(items.size())];
    Fields& fields = item == nullptr || dice_.percent(50) ? entry.record.fields
                     : dice_.percent(50)                  ? item->of_vertex
                                                          : item->of_edge;
    fields.number = bad_number;
    entry.record.is_unreadable = dice_.percent(20);
  }

  void add_events(Step& step) {
    for (int count = dice_.between(1, 7); count > 0; --count) {
      const Mapping& mapping = world_.mappings[dice_.below(world_.mappings.size())];
      Entry& event = step.entries.emplace_back(change(mapping));
      event.ends_epoch = dice_.percent(50);
      if (!dice_.percent(4)) continue;
      event.op = 't';
      tables_[mapping.source].clear();
    }
  }

  void add_rows(Step& step) {
    const bool prunes = step.kind != StepKind::sync && step.kind != StepKind::upsert;
    const int share = prunes || dice_.percent(50) ? 100 : 50;
    for (const Mapping& mapping : world_.mappings) {
      for (int count = dice_.below(4); count > 0; --count) change(mapping);
      for (const SourceRecord& row : tables_[mapping.source]) {
        if (dice_.percent(share)) step.entries.push_back({row});
      }
    }
    if (dice_.percent(30)) step.skipped_sources = dice_.below(7);
  }

  Fault new_fault(bool is_first_step) {
    using enum FaultKind;
    Fault fault{
        dice_.among({kill, kill, kill, power_cut, power_cut, power_cut, power_cut, full_disk,
                     full_disk, failed_read, lost_request, lost_reply, late_write, cut_write,
                     outage, refused_element, rollback, rollback, wipe})};
    const bool is_crash = fault.kind == kill || fault.kind == power_cut;
    if (fault.kind == failed_read) {
      fault.site = Site::source;
      fault.delay = dice_.below(6);
    } else if (fault.kind == full_disk || (is_crash && dice_.percent(60))) {
      // Making a ledger takes more writes than opening one.
      fault.delay = dice_.below(dice_.percent(25) ? 120 : is_first_step ? 60 : 36);
    } else {
      fault.site = Site::target;
      const bool precedes = fault.kind >= rollback && dice_.percent(50);
      fault.delay = precedes ? 0 : dice_.below(dice_.percent(25) ? 24 : 10);
    }
    fault.is_for_sequel = dice_.percent(60);
    fault.seed = dice_.next();
    return fault;
  }

  StepKind new_kind(const std::vector<Step>& earlier) {
    using enum StepKind;
    if (earlier.empty() && dice_.percent(70)) return load;
    const bool has_backup =
        std::ranges::any_of(earlier, [](const Step& step) { return step.kind == backup; });
    if (has_backup && earlier.back().kind != backup && dice_.percent(40))
      return dice_.among({restore, restore_to_past});
    return dice_.among({load,   load,          load,   sync,        sync,       prune,      upsert,
                        upsert, upsert,        remove, remove,      erase,      rebuild,    repair,
                        edit,   retry_rejects, edit,   edit,        follow_log, follow_log, backup,
                        backup, lose_ledger,   backup, follow_file, inspect});
  }

  Step new_step(const std::vector<Step>& earlier) {
    Step step{new_kind(earlier)};
    if (step.kind == StepKind::edit) step.world = world_ = edited(world_, dice_);
    const bool follows = step.kind == StepKind::follow_file || step.kind == StepKind::follow_log;
    follows ? add_events(step) : add_rows(step);
    if (!step.entries.empty() && dice_.percent(25))
      spoil(step.entries[dice_.below(step.entries.size())]);
    step.allows_rejects = dice_.percent(93);
    step.rechecks = dice_.percent(20);
    step.vertex = dice_.below(world_.vertices.size());
    step.id = new_id();

    for (int attempt = 0; attempt < 3 && dice_.percent(fault_chance_);) {
      step.faults.push_back(new_fault(earlier.empty()));
      step.faults.back().attempt = attempt;
      if (dice_.percent(70)) ++attempt;
    }
    step.insists = dice_.percent(60);
    step.chunk_rows = dice_.among({0, 1, 2, 3, 7});
    step.ingests_files = dice_.percent(15);
    step.lacks_memory = dice_.percent(20);
    return step;
  }

  Dice dice_;
  World world_;
  int keys_;
  int fault_chance_;
  std::vector<std::vector<SourceRecord>> tables_;  // By source.
};

}  // namespace

History draw_history(std::uint64_t seed) {
  return Author(seed).write();
}

}  // namespace reknit::simulator
