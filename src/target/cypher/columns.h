#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/chunk.h"
#include "core/schema.h"
#include "target/cypher/dialect.h"

// A statement takes its rows as lists, and calls the one at hand `r`. Each class here lays out a
// run of places in those lists: it writes the values, and gives the Cypher that reads them.
namespace reknit::cypher {

using Rows = std::span<const Row>;

// Takes a key of this type off the front of packed values.
std::string_view take_key(std::string_view& packed, const ElementType& type);

// A vertex's key, or an edge's identity properties.
class KeyColumns {
 public:
  KeyColumns(const Dialect& dialect, const ElementType& type, std::size_t first);

  // Every key that is to be looked up must be shown here before any other call. Returns whether
  // an index can find it.
  bool plan_lookup(std::string_view key);

  // The place after the last of these.
  std::size_t end() const { return first_ + type_.key.size() * (has_terms_ ? 2 : 1); }
  void write(std::string_view key, Parameters& out) const;

  // As in "`id`: r[0]".
  std::vector<std::string> entries() const;
  // A MATCH clause that finds the vertex through its index.
  std::string match(std::string_view variable) const;
  // A condition that the element has exactly these values, where null equals null.
  std::string condition(std::string_view variable) const;

 private:
  std::string name(std::size_t index) const;

  const Dialect& dialect_;
  const ElementType& type_;
  std::size_t first_;
  bool has_terms_ = false;  // Each value's index term follows the key.
};

// The rows' patches: a place for each property where that loses nothing, or else one map.
class PatchColumns {
 public:
  // For elements that are all new, a property that is not named is the same as a null.
  PatchColumns(const Dialect& dialect, const ElementType& type, std::size_t first, Rows rows,
               bool all_are_new);

  std::size_t end() const {
    return first_ + (is_map_ ? 1 + (parts_removals_ ? 1 : 0) : named_.size());
  }
  void write(std::string_view patch, Parameters& out) const;

  // A CREATE clause for `before` + properties + `after`, which must bind `made`.
  std::string create(std::string_view before, std::vector<std::string> key_entries,
                     std::string_view after) const;
  // Where the server would skip a change between 1 and 1.0, a SET clause that removes such values.
  // Another clause must stand between it and update(), or the server makes one of the two.
  std::string clear_equal_numbers(std::string_view variable) const;
  // A SET clause that patches the element, if it is not null.
  std::string update(std::string_view variable) const;

 private:
  struct Column {
    PropertyId id{};
    bool has_numbers = false;  // Or lists, which may hold some.
  };

  std::string name(const Column& column) const;
  std::string value(std::size_t index) const;
  void write_removals(std::string_view patch, Parameters& out) const;

  const Dialect& dialect_;
  const ElementType& type_;
  std::size_t first_;
  std::vector<Column> named_;
  bool is_map_ = false;
  // Some row removes several properties, and the server must take them one by one. Beside a map, a
  // second column then has a map for each.
  bool parts_removals_ = false;
};

}  // namespace reknit::cypher
