#include "core/sorter.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "core/file.h"
#include "core/sorter_entry.h"
#include "core/surroundings.h"

namespace reknit {
namespace {

using sorting::most_header_bytes;

constexpr std::size_t least_buffer_bytes = 4 << 10;
constexpr std::size_t most_buffer_bytes = 256 << 10;

}  // namespace

// Each writer fills one run while it sorts another, and a dozen writers are open at a time. Runs
// that are kept take a third of the limit, which leaves room for the ledger's and target's caches.
Scratch::Scratch(std::string folder, std::size_t memory_limit_bytes)
    : folder_(std::move(folder)),
      run_bytes_(std::clamp<std::size_t>(memory_limit_bytes / 128,
                                         surroundings().least_sorted_run_bytes, 8 << 20)),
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
      heads_(std::max<std::size_t>(runs.size(), 1)),
      losers_(heads_.size()) {
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const SortedRun& run = runs[index];
    Head& head = heads_[index];
    head.rest = run.bytes;
    head.offset = run.offset;
    head.unread = run.size - run.bytes.size();
    advance(head);
  }
  // The first to reach a match waits there for its rival.
  for (Head& head : heads_) {
    Head* winner = &head;
    std::size_t match = first_match_of(head);
    for (; match > 0 && losers_[match] != nullptr; match /= 2) {
      if (precedes(*losers_[match], *winner)) std::swap(losers_[match], winner);
    }
    (match > 0 ? losers_[match] : least_) = winner;
  }
}

std::size_t SortedReader::first_match_of(const Head& head) const {
  return (heads_.size() + static_cast<std::size_t>(&head - heads_.data())) / 2;
}

inline bool SortedReader::precedes(const Head& left, const Head& right) {
  if (left.lead != right.lead) return left.lead < right.lead;
  if (left.has_ended || right.has_ended) return !left.has_ended;
  // Heads lie in the order of their runs, so the earlier run wins a tie.
  const int order = left.key.compare(right.key);
  return order != 0 ? order < 0 : &left < &right;
}

void SortedReader::next() {
  Head* winner = least_;
  advance(*winner);
  for (std::size_t match = first_match_of(*winner); match > 0; match /= 2) {
    Head* const rival = losers_[match];
    const bool loses = precedes(*rival, *winner);
    losers_[match] = loses ? winner : rival;
    winner = loses ? rival : winner;
  }
  least_ = winner;
}

inline void SortedReader::advance(Head& head) const {
  if (head.unread > 0 && head.rest.size() < most_header_bytes) refill(head, most_header_bytes);
  head.has_ended = head.rest.empty();
  head.lead = ~Lead{0};
  if (head.has_ended) return;
  ByteReader in(head.rest);
  const std::size_t key_size = in.varint();
  const std::size_t value_size = in.varint();
  if (key_size + value_size > in.rest().size()) {
    const std::size_t header_size = head.rest.size() - in.rest().size();
    refill(head, header_size + key_size + value_size);
    in = ByteReader(head.rest.substr(header_size));
  }
  head.key = in.take(key_size);
  head.value = in.take(value_size);
  head.rest = in.rest();
  head.lead = Lead{sorting::word_at(head.key, 0)} << 64 | sorting::word_at(head.key, 8);
  __builtin_prefetch(head.rest.data() + 64);
}

void SortedReader::refill(Head& head, std::size_t needed) const {
  scratch_->on_piece();
  if (head.unread == 0) throw_damaged();
  const std::size_t kept = head.rest.size();
  const std::size_t more = std::min<std::uint64_t>(head.unread, std::max(needed, buffer_bytes_));
  head.buffer.erase(0, head.buffer.size() - kept);
  head.buffer.resize(kept + more);
  file_->read(head.offset, head.buffer.data() + kept, more);
  head.offset += more;
  head.unread -= more;
  head.rest = head.buffer;
}

void Sorter::Writer::add(std::string_view key, std::string_view value) {
  const std::size_t size = most_header_bytes + key.size() + value.size();
  if (size > least_buffer_bytes && size > sorter_.large_entry_bytes_)
    sorter_.large_entry_bytes_ = size;
  if (used_ + size > buffer_.size()) make_room(size);
  used_ = sorting::write_entry(buffer_.data() + used_, key, value) - buffer_.data();
}

void Sorter::Writer::make_room(std::size_t size) {
  const std::size_t run_bytes = sorter_.scratch_.run_bytes_;
  if (used_ > 0 && used_ + size > run_bytes) {
    std::string emptied = sorting_.valid() ? sorting_.get() : std::string();
    sorting_ = std::async(sorter_.scratch_.launch, [&sorter = sorter_, buffer = std::move(buffer_),
                                                    used = std::exchange(used_, 0)]() mutable {
      sorter.add_run(sorting::sorted({buffer.data(), used}));
      return std::move(buffer);
    });
    buffer_ = std::move(emptied);
    buffer_.resize(run_bytes);
  }
  buffer_.resize(std::max(used_ + size, std::min(2 * buffer_.size(), run_bytes)));
}

void Sorter::Writer::flush() {
  std::string last = sorting::sorted({buffer_.data(), std::exchange(used_, 0)});
  std::string().swap(buffer_);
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
    put_varint(part.bytes, reader.key().size());
    put_varint(part.bytes, reader.value().size());
    part.bytes.append(reader.key()).append(reader.value());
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
