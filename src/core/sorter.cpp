#include "core/sorter.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <utility>

#include "core/file.h"

namespace reknit {
namespace {

// An entry is the sizes of its key and value, and then both.
constexpr std::size_t max_header_bytes = 20;
constexpr std::size_t least_buffer_bytes = 4 << 10;
constexpr std::size_t most_buffer_bytes = 256 << 10;

struct Entry {
  std::string_view key;
  std::string_view value;
};

void put_entry(std::string& out, std::string_view key, std::string_view value) {
  put_varint(out, key.size());
  put_varint(out, value.size());
  out.append(key).append(value);
}

Entry take_entry(ByteReader& in) {
  const std::size_t key_size = in.varint();
  const std::size_t value_size = in.varint();
  return {in.take(key_size), in.take(value_size)};
}

// Most comparisons end within the key's first bytes, which lie here and not behind a pointer.
struct Slot {
  std::array<std::uint64_t, 2> head{};
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

bool is_sorted(std::string_view entries) {
  std::string_view previous;
  for (ByteReader in(entries); !in.done();) {
    const std::string_view key = take_entry(in).key;
    if (key < previous) return false;
    previous = key;
  }
  return true;
}

std::string sort_entries(std::string entries) {
  if (is_sorted(entries)) return entries;
  std::vector<Slot> slots;
  for (ByteReader in(entries); !in.done();) {
    Slot& slot = slots.emplace_back();
    slot.offset = static_cast<std::uint32_t>(entries.size() - in.rest().size());
    const std::string_view key = take_entry(in).key;
    slot.size = static_cast<std::uint32_t>(entries.size() - in.rest().size() - slot.offset);
    std::memcpy(slot.head.data(), key.data(), std::min(key.size(), sizeof slot.head));
    for (std::uint64_t& word : slot.head) word = be64toh(word);
  }
  const auto key_at = [&](const Slot& slot) {
    ByteReader in({entries.data() + slot.offset, slot.size});
    return take_entry(in).key;
  };
  std::stable_sort(slots.begin(), slots.end(), [&](const Slot& left, const Slot& right) {
    if (left.head[0] != right.head[0]) return left.head[0] < right.head[0];
    if (left.head[1] != right.head[1]) return left.head[1] < right.head[1];
    return key_at(left) < key_at(right);
  });
  std::string sorted;
  sorted.reserve(entries.size());
  for (const Slot& slot : slots) sorted.append(entries, slot.offset, slot.size);
  return sorted;
}

}  // namespace

// Each writer fills one run while it sorts another, and a dozen writers are open at a time. Runs
// that are kept take a third of the limit, which leaves room for the ledger's and target's caches.
Scratch::Scratch(std::string folder, std::size_t memory_limit_bytes)
    : folder_(std::move(folder)),
      run_bytes_(std::clamp<std::size_t>(memory_limit_bytes / 128, 16 << 10, 8 << 20)),
      merge_bytes_(memory_limit_bytes / 16),
      free_bytes_(static_cast<std::int64_t>(memory_limit_bytes / 3)) {}

std::string Scratch::path_of(std::string_view name) const {
  make_folder(folder_);
  return (folder_ + "/").append(name);
}

std::string Scratch::fresh_path() {
  return path_of(std::string(fresh_prefix) + std::to_string(files_++));
}

bool Scratch::reserve(std::size_t bytes) {
  const auto wanted = static_cast<std::int64_t>(bytes);
  if (free_bytes_.fetch_sub(wanted) >= wanted) return true;
  free_bytes_ += wanted;
  return false;
}

SortedReader::SortedReader(std::span<const SortedRun> runs, const File* file,
                           const Scratch& scratch)
    : scratch_(&scratch),
      file_(file),
      buffer_bytes_(std::clamp(scratch.merge_bytes_ / (runs.size() + 1), least_buffer_bytes,
                               most_buffer_bytes)),
      heads_(runs.size()) {
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const SortedRun& run = runs[index];
    Head& head = heads_[index];
    head.rest = run.bytes;
    head.offset = run.offset;
    head.unread = run.size - run.bytes.size();
    if (advance(head)) heap_.push_back(&head);
  }
  for (std::size_t place = heap_.size(); place-- > 0;) sift_down(place);
}

void SortedReader::next() {
  if (!advance(*heap_.front())) {
    heap_.front() = heap_.back();
    heap_.pop_back();
  }
  sift_down(0);
}

bool SortedReader::advance(Head& head) const {
  if (head.unread > 0) {
    refill(head, max_header_bytes);
    ByteReader header(head.rest);
    const std::size_t key_size = header.varint();
    refill(head, max_header_bytes + key_size + header.varint());
  }
  if (head.rest.empty()) return false;
  ByteReader in(head.rest);
  const Entry entry = take_entry(in);
  head.key = entry.key;
  head.value = entry.value;
  head.rest = in.rest();
  return true;
}

void SortedReader::refill(Head& head, std::size_t needed) const {
  scratch_->on_piece();
  if (head.rest.size() >= needed) return;
  const std::size_t kept = head.rest.size();
  const std::size_t more = std::min<std::uint64_t>(head.unread, std::max(needed, buffer_bytes_));
  head.buffer.erase(0, head.buffer.size() - kept);
  head.buffer.resize(kept + more);
  file_->read(head.offset, head.buffer.data() + kept, more);
  head.offset += more;
  head.unread -= more;
  head.rest = head.buffer;
}

void SortedReader::sift_down(std::size_t place) {
  // Heads lie in the order of their runs, so the earlier run wins a tie.
  const auto precedes = [](const Head* left, const Head* right) {
    const int order = left->key.compare(right->key);
    return order != 0 ? order < 0 : left < right;
  };
  for (std::size_t child = 2 * place + 1; child < heap_.size(); child = 2 * place + 1) {
    if (child + 1 < heap_.size() && precedes(heap_[child + 1], heap_[child])) ++child;
    if (!precedes(heap_[child], heap_[place])) return;
    std::swap(heap_[child], heap_[place]);
    place = child;
  }
}

void Sorter::Writer::add(std::string_view key, std::string_view value) {
  const std::size_t run_bytes = sorter_.scratch_.run_bytes_;
  const std::size_t size = max_header_bytes + key.size() + value.size();
  if (entries_.size() + size > run_bytes && !entries_.empty()) {
    hand_over();
    entries_.reserve(run_bytes);
  }
  if (size > least_buffer_bytes && size > sorter_.large_entry_bytes_)
    sorter_.large_entry_bytes_ = size;
  put_entry(entries_, key, value);
}

void Sorter::Writer::hand_over() {
  if (sorting_.valid()) sorting_.get();
  sorting_ = std::async(std::launch::async,
                        [&sorter = sorter_, entries = std::exchange(entries_, {})]() mutable {
                          sorter.add_run(sort_entries(std::move(entries)));
                        });
}

void Sorter::Writer::flush() {
  std::string last = sort_entries(std::exchange(entries_, {}));
  if (sorting_.valid()) sorting_.get();
  if (!last.empty()) sorter_.add_run(std::move(last));
}

Sorter::Sorter(Scratch& scratch, std::string name) : scratch_(scratch), name_(std::move(name)) {}

Sorter::~Sorter() = default;

void Sorter::add_run(std::string bytes) {
  scratch_.on_piece();
  SortedRun run{.size = bytes.size()};
  run.bytes = std::move(bytes);
  const std::lock_guard lock(mutex_);
  if (!scratch_.reserve(run.size)) spill(run);
  runs_.push_back(std::move(run));
}

void Sorter::open_file() {
  if (file_) return;
  const std::string path = name_.empty() ? scratch_.fresh_path() : scratch_.path_of(name_);
  file_ = std::make_unique<File>(path);
  // Without a name it goes when it is closed, even by a crash.
  if (name_.empty()) std::remove(path.c_str());
}

void Sorter::spill(SortedRun& run) {
  open_file();
  run.offset = file_size_;
  file_->write(run.offset, run.bytes);
  file_size_ += run.size;
  std::string().swap(run.bytes);
}

// A reader holds an entry or two of each spilled run, so there must not be too many.
void Sorter::merge_down() {
  constexpr std::size_t least_width = 16;
  const std::size_t head_bytes = std::max(least_buffer_bytes, 2 * large_entry_bytes_);
  const std::size_t width = std::max(least_width, scratch_.merge_bytes_ / head_bytes);
  const auto is_spilled = [](const SortedRun& run) { return run.bytes.empty(); };
  while (std::cmp_greater(std::ranges::count_if(runs_, is_spilled), width)) {
    std::vector<SortedRun> fewer;
    for (std::span<const SortedRun> rest = runs_; !rest.empty();) {
      const std::size_t count = std::min(width, rest.size());
      fewer.push_back(merged(rest.first(count)));
      rest = rest.subspan(count);
    }
    for (const SortedRun& run : std::exchange(runs_, std::move(fewer)))
      scratch_.free_bytes_ += static_cast<std::int64_t>(run.bytes.size());
  }
}

SortedRun Sorter::merged(std::span<const SortedRun> runs) {
  const std::uint64_t offset = file_size_;
  SortedRun part;
  for (SortedReader reader(runs, file_.get(), scratch_); reader.valid();) {
    put_entry(part.bytes, reader.key(), reader.value());
    reader.next();
    part.size = part.bytes.size();
    if (part.size >= most_buffer_bytes || !reader.valid()) spill(part);
  }
  return {.offset = offset, .size = file_size_ - offset};
}

SortedReader Sorter::read() {
  writer_.flush();
  merge_down();
  return {runs_, file_.get(), scratch_};
}

std::uint64_t Sorter::size_bytes() {
  writer_.flush();
  std::uint64_t size = 0;
  for (const SortedRun& run : runs_) size += run.size;
  return size;
}

void Sorter::clear() {
  writer_.flush();
  for (const SortedRun& run : runs_) {
    scratch_.free_bytes_ += static_cast<std::int64_t>(run.bytes.size());
  }
  runs_.clear();
  file_.reset();
  file_size_ = 0;
}

void Sorter::save(std::string& out) {
  writer_.flush();
  open_file();
  put_varint(out, runs_.size());
  for (SortedRun& run : runs_) {
    scratch_.free_bytes_ += static_cast<std::int64_t>(run.bytes.size());
    if (!run.bytes.empty()) spill(run);
    put_varint(out, run.offset);
    put_varint(out, run.size);
  }
  file_->sync();
}

void Sorter::restore(ByteReader& in) {
  open_file();
  file_size_ = file_->size();
  runs_.resize(in.varint());
  for (SortedRun& run : runs_) {
    run.offset = in.varint();
    run.size = in.varint();
  }
}

}  // namespace reknit
