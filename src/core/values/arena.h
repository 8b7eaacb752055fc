#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/record.h"

namespace reknit {

// Holds the values that are computed from one record. It keeps its memory for the next.
class Arena {
 public:
  void clear();

  // These give values that last until `clear`.
  std::string_view keep(std::string_view text);
  const Node* integer(std::int64_t value);
  const Node* real(double value);
  const Node* boolean(bool value);
  const Node* text(std::string_view value);
  // With its own copy of all text.
  const Node* copy(const Node& value);

  // A list or an object is built between `open` and `close`, which nest, and taken by `finish`.
  std::size_t open(NodeKind kind, std::string_view name = {});
  void add(const Node& value, std::string_view name = {});
  void close(std::size_t opened);
  const Node* finish();

  // Working space, empty each time it is asked for.
  std::string& buffer();
  std::vector<std::int32_t> numbers;

 private:
  template <typename Item>
  class Pool {
   public:
    const Item* keep(std::span<const Item> items) {
      constexpr std::size_t least_block_items = 4096;
      while (current_ < blocks_.size() &&
             blocks_[current_].capacity() - blocks_[current_].size() < items.size()) {
        ++current_;
      }
      if (current_ == blocks_.size()) {
        const std::size_t doubled = blocks_.empty() ? 0 : 2 * blocks_.back().capacity();
        blocks_.emplace_back().reserve(std::max({least_block_items, doubled, items.size()}));
      }
      std::vector<Item>& block = blocks_[current_];
      const std::size_t start = block.size();
      block.resize(start + items.size());
      std::copy(items.begin(), items.end(), block.data() + start);
      return block.data() + start;
    }

    void clear() {
      for (std::vector<Item>& block : blocks_) block.clear();
      current_ = 0;
    }

   private:
    std::vector<std::vector<Item>> blocks_;  // None grows past its capacity, so nothing moves.
    std::size_t current_ = 0;
  };

  Pool<Node> nodes_;
  Pool<char> texts_;
  std::vector<Node> tree_;
  std::string buffer_;
};

// The items of a list or the fields of an object, for a range-based `for`.
class Children {
 public:
  struct Iterator {
    const Node* node;
    const Node& operator*() const { return *node; }
    void operator++() { node = node->next(); }
    bool operator==(const Iterator&) const = default;
  };

  explicit Children(const Node& parent) : begin_(parent.first_child()), end_(parent.next()) {}
  // The items of a list, where a lone value is a list of one.
  static Children or_itself(const Node& value) {
    Children items(value);
    if (value.kind != NodeKind::list) items.begin_ = &value;
    return items;
  }

  Iterator begin() const { return {begin_}; }
  Iterator end() const { return {end_}; }

 private:
  const Node* begin_;
  const Node* end_;
};

}  // namespace reknit
