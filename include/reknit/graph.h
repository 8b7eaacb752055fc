#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reknit/error.h"
#include "reknit/explanation.h"
#include "reknit/export.h"
#include "reknit/follow.h"
#include "reknit/manifest.h"
#include "reknit/options.h"
#include "reknit/report.h"
#include "reknit/status.h"

namespace reknit {

// Takes one line of JSON, without its newline.
using LineSink = std::function<void(std::string_view line)>;

enum class Removal {
  plain,  // What other records say of the vertex stays in the ledger, and comes back with it.
  erase,  // The ledger's files and the rejects lose its key, its values and its edges too.
};

// A manifest's graph in one target. It holds nothing open between calls.
//
// A call that writes takes the ledger's lock and first finishes whatever an earlier one left
// undone. If it throws or its process dies, repeating it gives the graph of an undisturbed call.
class Graph {
 public:
  explicit Graph(Manifest manifest, Options options = {});

  Report run(const RunOptions& run = {});
  // The report that the run would give, with examples. It takes no lock and changes nothing.
  // `record` hears of each record, in source order.
  Report plan(const RunOptions& run = {},
              const std::function<void(const RecordOutcome&)>& record = {}) const;

  // Applies change events until their source ends, or is idle, or it is told to stop.
  Report follow(const FollowOptions& how);
  // Drops the PostgreSQL slot and publication that follow() made with these options. Returns the
  // slot's name, or nothing if there was none.
  std::optional<std::string> drop_slot(const FollowOptions& how);

  // Removes vertices with their edges, and all that their records own. A key has one text for each
  // identity field, in the manifest's order.
  Report delete_vertices(const std::string& type, const std::vector<std::vector<std::string>>& keys,
                         Removal removal = Removal::plain);
  // The same, with the keys in a file that has the identity fields as columns.
  Report delete_vertices_in(const std::string& type, const std::string& path,
                            Removal removal = Removal::plain);
  // The same, with each key as a record.
  Report delete_vertices_in(const std::string& type, const GivenRecords& keys,
                            Removal removal = Removal::plain);

  // Whether the target holds any vertex of the manifest's types or the ledger's.
  bool holds_data() const;
  // Creates the target's tables, constraints and indexes, which a run would also do. With `clear`,
  // it first does what RunOptions::clear does.
  Report prepare(bool clear = false);

  void rejects(const RejectFilter& filter, const std::function<void(const Reject&)>& visit) const;
  // Writes the dangling edges whose ends have arrived since.
  Report retry_rejects();

  // The graph as the target holds it. `digits` rounds floats, and 0 keeps them whole.
  void dump(const LineSink& line, int digits = 0) const;
  // Writes what dump() shows for another tool to read. `path` gets all of it or stays as it was.
  // Throws a `guard` error that names whatever the format cannot carry.
  ExportSummary export_to(const std::string& path, const ExportOptions& how) const;

  // Names each element that the target lacks, has beyond the ledger, or holds with other values.
  // Returns how many there are.
  std::uint64_t verify(const LineSink& difference) const;
  Report repair(const LineSink& difference);

  // status(), why() and backup() read only the ledger, take no lock, and work beside a writer.
  Status status() const;
  // Which records made the vertex, or why it is absent. The key is as for delete_vertices(). There
  // is one answer, unless the key names several versions, or both a text and a number.
  std::vector<Explanation> why(const std::string& type, const std::vector<std::string>& key,
                               const WhyOptions& how = {}) const;
  // The same, with each key as a record.
  std::vector<Explanation> why(const std::string& type, const GivenRecords& keys,
                               const WhyOptions& how = {}) const;
  // Writes the ledger to one file. Returns its epoch.
  std::uint64_t backup(const std::string& path) const;

  // Puts a backup in the ledger's place, and returns its epoch. The next call that writes brings
  // ledger and target together. Throws a `guard` error if the file is not sound, or if another
  // graph's ledger is there and it is not told to replace that.
  std::uint64_t restore(const std::string& path, bool replaces_another = false);

 private:
  Manifest manifest_;
  Options options_;
};

}  // namespace reknit
