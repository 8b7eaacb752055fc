#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "run/cluster/cluster.h"

// What runs on a cluster's machines. It reads neither ledger nor target, and changes nothing.
namespace reknit::cluster {

struct Assignment;

// Throws a `manifest` error unless the manifest and Reknit itself are the committer's.
std::shared_ptr<const Assignment> read_assignment(const Manifest& manifest, std::string_view brief);

// Consecutive records of a share.
struct Piece {
  // Together they give the pieces their source order.
  std::uint32_t share = 0;
  std::uint64_t start = 0;
  std::uint32_t number = 0;

  // Columns; the path of a local file; or the lines of a table.
  std::variant<std::shared_ptr<ArrowTable>, std::string> content;
  std::uint64_t lines = 0;  // How many lines or rows it has, unless it is a whole file.
  // It has no records, and only tries the share's columns, before the job. Its errors are thrown,
  // where those of others reach the committer among the rows. It is of no task, and is not sifted.
  bool is_trial = false;
};

// A task's last row accounts for the summaries of its pieces, as each of those does for its rows.
struct Closing {
  std::uint64_t pieces = 0;
  std::uint64_t checksum = 0;

  bool operator==(const Closing&) const = default;
  void add(const Row& summary);
  RowBatch row() const;
};

// The folder is for scratch files. It and the task's closing outlive the result.
std::unique_ptr<RowFeed> cast_piece(const Assignment& assignment, const Piece& piece,
                                    const std::string& folder, Closing& closing);

// Takes the sorted rows of some keys, and lets through what the committer needs of them.
class Sieve {
 public:
  virtual ~Sieve() = default;
  virtual RowBatch sift(const RowBatch& rows) = 0;
  virtual RowBatch finish() = 0;
};

std::unique_ptr<Sieve> make_sieve(std::shared_ptr<const Assignment> assignment);

}  // namespace reknit::cluster
