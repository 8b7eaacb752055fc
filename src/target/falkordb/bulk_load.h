#pragma once

#include <cstdint>
#include <string>

#include "target/falkordb/bulk_encoder.h"
#include "target/falkordb/graph_client.h"

namespace reknit::falkordb {

// Begins a graph that does not exist with GRAPH.BULK. That command has no compare-and-set, and
// deletes its graph when it fails. So it fills a draft under another key, and RENAMENX puts the
// draft in place, with its checkpoint, unless a graph has appeared there.
class BulkLoad {
 public:
  BulkLoad(GraphClient& client, const std::string& graph);

  // As Target::seed. Whether or not it loads anything, it removes the drafts of earlier tries.
  std::uint64_t run(const Schema& schema, const ChunkSource& rows, const Checkpoint& end,
                    std::size_t memory_limit_bytes);
  // After a run, looks for drafts once more: a request that was held up may have begun one since.
  void finish();

 private:
  bool remove_drafts();
  bool may_rename_and_delete_draft();
  std::uint64_t fill_draft(BulkEncoder& encoder, const ChunkSource& rows, Checkpoint checkpoint);
  bool send(const BulkTable& table, bool is_first);
  bool await_table();
  Reply call(const std::vector<std::string_view>& command);

  GraphClient& client_;
  std::string graph_;
  std::string draft_prefix_;
  // Its name is new for each try, so a request that outlives its connection cannot add to a later
  // draft, or put one in place before it is whole.
  std::string draft_;
  // A draft cannot be resumed, so over a bad connection only statements make headway.
  bool was_cut_short_ = false;
};

}  // namespace reknit::falkordb
