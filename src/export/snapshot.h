#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/element_json.h"
#include "core/sorter.h"
#include "export/form.h"
#include "export/format.h"

namespace reknit::exporting {

// One vertex type or edge type, as it was found in the target.
struct Table {
  bool is_edge = false;
  std::string name;    // The label or the relation.
  std::string source;  // For an edge type, the labels of its ends.
  std::string target;
  std::map<std::string, std::set<Form>> columns;
  std::uint64_t size = 0;
};

struct Entry {
  std::string id;  // A vertex's, or that of an edge's source.
  std::string target_id;
  NamedValues properties;  // With the key's fields, in order of name.
};

// Spells any text with letters, digits and "-._" alone. Different texts stay different.
std::string as_token(std::string_view text);

// A copy of the target in an order that depends on the graph alone, made in bounded memory. Both
// formats declare their columns before the first row, so they need to have seen it all.
class Snapshot {
 public:
  Snapshot(const Schema& schema, Scratch& scratch, Format& format, bool skips_unfit);

  void add(std::string_view element, NamedValues properties);
  // Ends the adding. Throws a `guard` error that lists all that cannot be exported, and otherwise
  // returns a message for each property that had values left out.
  std::vector<std::string> check();
  ExportSummary summary() const;

  // The vertex types and then the edge types, in order of name.
  const std::vector<Table>& tables() const { return tables_; }
  // Visits the next table's elements in order of key. Call it for each table in turn.
  void read(const Table& table, const std::function<void(const Entry&)>& visit);
  Scratch& scratch() { return scratch_; }

 private:
  // How often each thing was found, by its description.
  using Tally = std::map<std::string, std::uint64_t>;

  std::string vertex_id(std::string_view vertex) const;
  void check_ends();

  const Schema& schema_;
  Scratch& scratch_;
  Format& format_;
  bool skips_unfit_;
  std::vector<Table> tables_;
  std::map<std::string, std::size_t, std::less<>> table_of_;  // By the prefix of its elements.
  Sorter elements_;
  Sorter ids_;  // Each vertex's id with no value, and each edge's two with its table.
  std::optional<SortedReader> reader_;
  Tally unfit_;   // Values that may be left out.
  Tally faults_;  // Keys, types and ends, which may not.
};

}  // namespace reknit::exporting
