#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reknit/manifest.h"

// A run whose reading and comparing is spread over other machines. Executors cast pieces of the
// sources into rows. The cluster sorts those among the rows of a copy of the ledger's digests, and
// executors sift them. The committer gets what is left, and is otherwise an ordinary run.
namespace reknit::cluster {

// The cluster keeps rows with one key together, sorted by key and place, and reads nothing in them.
struct Row {
  std::string_view key;
  std::string_view place;
  std::string_view body;
};

// In the layout of Arrow's large binary columns.
struct RowBatch {
  struct Column {
    std::vector<std::int64_t> offsets{0};
    std::string bytes;

    std::string_view operator[](std::size_t row) const {
      return std::string_view(bytes).substr(offsets[row], offsets[row + 1] - offsets[row]);
    }
    void add(std::string_view cell) {
      offsets.push_back(static_cast<std::int64_t>(bytes.append(cell).size()));
    }
  };

  std::size_t size() const { return columns[0].offsets.size() - 1; }
  Row operator[](std::size_t row) const {
    return {columns[0][row], columns[1][row], columns[2][row]};
  }
  void add(const Row& row) {
    columns[0].add(row.key);
    columns[1].add(row.place);
    columns[2].add(row.body);
  }
  bool is_full() const {
    constexpr std::size_t full_bytes = std::size_t{4} << 20;
    return columns[0].bytes.size() + columns[2].bytes.size() >= full_bytes;
  }

  std::array<Column, 3> columns;
};

class RowFeed {
 public:
  virtual ~RowFeed() = default;
  // Nothing after the last.
  virtual std::optional<RowBatch> next() = 0;
};

// A frame, a file or a table that the cluster reads. They are numbered in source order.
struct Share {
  enum class Way : std::uint8_t {
    frame,  // In columns.
    lines,  // In any stretches of whole lines.
    file,   // Whole.
    table,  // In stretches of the lines that its statement gives.
  };

  struct Table {
    std::string address;  // As in "//host:5432/shop?sslmode=require".
    std::string user;
    std::string password;
    std::string preamble;
    std::string select;
    std::vector<std::string> conditions;
  };

  Way way = Way::frame;
  std::string resource;
  std::size_t connector = 0;
  std::string path;
  Table table;
};

struct Job {
  std::string brief;  // For each executor.
  std::vector<Share> shares;
  std::vector<std::string> layers;  // Of the copy.
};

// Called from one thread at a time. Each failure is a `source` error.
class Cluster {
 public:
  virtual ~Cluster() = default;

  // The resources that it has records for. With none, it reads the connectors that it can.
  std::vector<std::string> frames;
  unsigned table_parts = 1;

  struct Folder {
    std::string path;
    // By each file's name, a text that changes with the file. It is empty for what is neither a
    // file that the cluster can read nor a folder, such as a broken link.
    std::map<std::string, std::string> stamps;
  };
  // `definition` is the file connector's, as JSON, and `path` its folder on this machine.
  virtual Folder list(const std::string& definition, const std::string& path) = 0;

  // Comes before the others of the copy. Gives the last note that was kept, or nothing if there is
  // none or its layers are not as they were then. It may put files in the scratch folder.
  virtual std::string open_copy(const std::string& state_dir, const std::string& scratch_dir) = 0;
  virtual void add_layer(const std::string& name, RowFeed& rows) = 0;
  // Removes all other layers.
  virtual void keep(const std::string& note, const std::vector<std::string>& layers) = 0;

  // Does the whole job, and then gives the rows that the sieves let through, in any order.
  virtual std::unique_ptr<RowFeed> compare(const Job& job) = 0;
};

// A load or a sync that neither rebuilds nor rechecks. It holds the ledger's lock throughout.
Report run_on(Cluster& cluster, const Manifest& manifest, const Options& options, RunOptions run);

}  // namespace reknit::cluster
