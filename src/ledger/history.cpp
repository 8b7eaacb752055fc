#include "ledger/history.h"

#include <algorithm>
#include <map>

#include "core/archive.h"
#include "core/hash.h"
#include "ledger/store/lock.h"

namespace reknit {

void fields(auto& archive, PastRun& run) {
  archive(run.run_id, run.command, run.state, run.failure, run.started_ms, run.ended_ms,
          run.epoch_before, run.epoch, run.lag_ms, run.waiting_events);
  for (std::uint64_t& count : run.records.by_outcome) archive(count);
  for (ChangeCounts* counts : {&run.vertices, &run.edges})
    archive(counts->created, counts->updated, counts->deleted);
}

namespace {

// The file is a ring of slots. Each starts with a hash of its rest, which a torn write fails.
constexpr std::size_t slot_bytes = 512;
constexpr int slot_hash_bytes = 8;
constexpr std::size_t failure_bytes = 240;

std::map<std::uint64_t, PastRun> read_slots(const File& file) {
  std::map<std::uint64_t, PastRun> runs;
  const std::string bytes = file.read_all();
  for (std::size_t at = 0; at + slot_bytes <= bytes.size(); at += slot_bytes) {
    ByteReader slot(std::string_view(bytes).substr(at, slot_bytes));
    const std::uint64_t hash = slot.fixed(slot_hash_bytes);
    if (hash != hash_of(slot.rest())) continue;
    const std::uint64_t number = slot.varint();
    runs[number] = unpack<PastRun>(slot.rest());
  }
  return runs;
}

void write_slot(File& file, std::uint64_t number, PastRun run) {
  std::size_t size = std::min(run.failure.size(), failure_bytes);
  while (size > 0 && (run.failure[size] & 0xc0) == 0x80) --size;  // Inside a UTF-8 letter.
  run.failure.resize(size);
  std::string content = pack(number, run);
  content.resize(slot_bytes - slot_hash_bytes);
  std::string slot;
  put_fixed(slot, hash_of(content), slot_hash_bytes);
  file.write(number % remembered_runs * slot_bytes, slot + content);
}

}  // namespace

std::string history_path(const std::string& folder) {
  return folder + "/runs";
}

std::vector<PastRun> read_history(const std::string& folder) {
  std::vector<PastRun> history;
  const std::unique_ptr<File> file = File::for_reading(history_path(folder));
  if (!file) return history;
  // A run may begin or end meanwhile, and a slot that is being written is read again.
  const bool was_locked = lock_holder(folder).has_value();
  std::map<std::uint64_t, PastRun> earlier = read_slots(*file);
  std::map<std::uint64_t, PastRun> runs = read_slots(*file);
  runs.merge(earlier);
  for (auto& [number, run] : runs) {
    if (!history.empty() && history.back().state == PastRun::State::running) {
      history.back().state = PastRun::State::stopped;
      history.back().epoch = std::max(history.back().epoch, run.epoch_before);
    }
    history.push_back(std::move(run));
  }
  if (!history.empty() && history.back().state == PastRun::State::running && !was_locked &&
      !lock_holder(folder)) {
    history.back().state = PastRun::State::stopped;
  }
  return history;
}

const PastRun* run_of_epoch(const std::vector<PastRun>& history, std::uint64_t epoch) {
  const auto run = std::find_if(history.rbegin(), history.rend(),
                                [&](const PastRun& past) { return past.epoch_before < epoch; });
  if (run == history.rend()) return nullptr;
  return run->state != PastRun::State::done || epoch <= run->epoch ? &*run : nullptr;
}

HistoryEntry::HistoryEntry(const std::string& folder) : file_(history_path(folder)) {
  const std::map<std::uint64_t, PastRun> runs = read_slots(file_);
  if (!runs.empty()) number_ = runs.rbegin()->first + 1;
}

void HistoryEntry::write(const PastRun& run) {
  write_slot(file_, number_, run);
}

void HistoryEntry::forget_failures() {
  for (auto& [number, run] : read_slots(file_)) {
    if (run.failure.empty()) continue;
    run.failure.clear();
    write_slot(file_, number, run);
  }
  file_.sync();
}

}  // namespace reknit
