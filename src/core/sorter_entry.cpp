#include "core/sorter_entry.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

namespace reknit::sorting {
namespace {

// Stands for an entry while it is sorted, so that most steps need not look at it.
struct Slot {
  // Seven bytes of its key, and then how many it has from there on, up to eight.
  std::uint64_t digits;
  std::uint32_t offset;
  std::uint32_t size;
};

constexpr std::size_t digit_count = 7;

std::uint64_t digits_at(std::string_view key, std::size_t depth) {
  return (word_at(key, depth) & ~0xffULL) | std::min(key.size() - depth, digit_count + 1);
}

// A radix sort from the first byte on, which passes over the bytes that all keys share.
class RadixSort {
 public:
  RadixSort(std::string_view entries, std::vector<Slot>& slots)
      : entries_(entries), spare_(slots.size()), pending_{{slots, 0}} {}

  void run() {
    constexpr std::size_t least_worth_counting = 40;
    while (!pending_.empty()) {
      const Range range = pending_.back();
      pending_.pop_back();
      std::uint64_t differing = 0;
      for (const Slot& slot : range.slots) differing |= slot.digits ^ range.slots[0].digits;
      if (differing == 0) {
        go_deeper(range);
      } else if (range.slots.size() < least_worth_counting) {
        insert_each(range);
      } else {
        distribute(range, (63 - std::countl_zero(differing)) & ~7);
      }
    }
  }

 private:
  // Slots whose keys are the same before `depth`, and whose digits start there.
  struct Range {
    std::span<Slot> slots;
    std::size_t depth;
  };

  void go_deeper(Range range) {
    if (range.slots.size() < 2 || (range.slots[0].digits & 0xff) <= digit_count) return;
    range.depth += digit_count;
    for (Slot& slot : range.slots)
      slot.digits = digits_at(entry_at(entries_.data() + slot.offset).key, range.depth);
    pending_.push_back(range);
  }

  void insert_each(const Range& range) {
    const std::span<Slot> slots = range.slots;
    for (std::size_t next = 1; next < slots.size(); ++next) {
      const Slot slot = slots[next];
      std::size_t place = next;
      for (; place > 0 && slots[place - 1].digits > slot.digits; --place)
        slots[place] = slots[place - 1];
      slots[place] = slot;
    }
    for (std::size_t first = 0, end = 0; first < slots.size(); first = end) {
      while (end < slots.size() && slots[end].digits == slots[first].digits) ++end;
      go_deeper({slots.subspan(first, end - first), range.depth});
    }
  }

  void distribute(const Range& range, int shift) {
    const auto digit_of = [&](const Slot& slot) { return (slot.digits >> shift) & 0xff; };
    std::array<std::uint32_t, 256> places{};
    for (const Slot& slot : range.slots) ++places[digit_of(slot)];
    std::uint32_t start = 0;
    for (std::uint32_t& place : places) {
      if (place > 1) pending_.push_back({range.slots.subspan(start, place), range.depth});
      start += std::exchange(place, start);
    }
    for (const Slot& slot : range.slots) spare_[places[digit_of(slot)]++] = slot;
    std::copy_n(spare_.begin(), range.slots.size(), range.slots.begin());
  }

  std::string_view entries_;
  std::vector<Slot> spare_;
  std::vector<Range> pending_;
};

bool is_in_order(std::string_view entries) {
  std::string_view previous;
  for (const char* next = entries.data(); next != entries.data() + entries.size();) {
    const Entry entry = entry_at(next);
    if (entry.key < previous) return false;
    previous = entry.key;
    next = entry.end();
  }
  return true;
}

}  // namespace

std::string sorted(std::string_view entries) {
  if (is_in_order(entries)) return std::string(entries);
  constexpr std::size_t usual_least_entry_bytes = 16;
  std::vector<Slot> slots;
  slots.reserve(entries.size() / usual_least_entry_bytes);
  for (std::size_t offset = 0; offset < entries.size(); offset += slots.back().size) {
    const char* const start = entries.data() + offset;
    const Entry entry = entry_at(start);
    slots.push_back({digits_at(entry.key, 0), static_cast<std::uint32_t>(offset),
                     static_cast<std::uint32_t>(entry.end() - start)});
  }
  RadixSort(entries, slots).run();

  std::string result(entries.size(), '\0');
  char* out = result.data();
  for (const Slot& slot : slots) out = std::copy_n(entries.data() + slot.offset, slot.size, out);
  return result;
}

}  // namespace reknit::sorting
