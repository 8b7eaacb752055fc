#include "target/falkordb/bulk_load.h"

#include "core/hash.h"

namespace reknit::falkordb {
namespace {

// Statements write fewer in a fraction of a second.
constexpr std::uint64_t fewest_bulk_rows = 20'000;
constexpr std::size_t memory_shares_for_ids = 8;

// A cluster renames only within a slot, which goes by what is in a key's braces, or else by all
// of it.
std::string in_slot_of(const std::string& key) {
  return key.find('}') == std::string::npos ? "{" + key + "}" : key;
}

}  // namespace

BulkLoad::BulkLoad(GraphClient& client, const std::string& graph)
    : client_(client), graph_(graph), draft_prefix_(in_slot_of(graph) + ":reknit-draft:") {}

std::uint64_t BulkLoad::run(const Schema& schema, const ChunkSource& rows, const Checkpoint& end,
                            std::size_t memory_limit_bytes) {
  draft_ = draft_prefix_ + random_id();
  if (!remove_drafts() || was_cut_short_ || end.rows < fewest_bulk_rows) return 0;
  const bool graph_exists = client_.read({"RETURN 1"}).has_value();
  if (graph_exists || !may_rename_and_delete_draft()) return 0;

  was_cut_short_ = true;
  BulkEncoder encoder(schema, memory_limit_bytes / memory_shares_for_ids);
  std::uint64_t count = 0;
  try {
    count = fill_draft(encoder, rows, end);
  } catch (...) {
    // The connection is sound, so it is the run that is stopping, and there may be no next one.
    if (client_.is_owed_a_reply()) {
      client_.send_command({"GRAPH.DELETE", draft_});
      client_.close();
    }
    throw;
  }
  if (count == 0 || call({"RENAMENX", draft_, graph_}).value.integer != 1) {
    call({"GRAPH.DELETE", draft_});
    count = 0;
  }
  was_cut_short_ = false;
  return count;
}

void BulkLoad::finish() {
  if (!draft_.empty()) remove_drafts();
  draft_.clear();
}

// Also those of other ledgers, whose state may be lost. A run that is still filling one is refused
// its next table, and goes on with statements. Returns whether this user may look for them.
bool BulkLoad::remove_drafts() {
  const Reply graphs = call({"GRAPH.LIST"});
  for (const Value& name : graphs.value.items) {
    if (name.text.starts_with(draft_prefix_) && name.text.size() == draft_.size())
      call({"GRAPH.DELETE", name.text});
  }
  return graphs.error.empty();
}

// There is no draft yet, so these change nothing.
bool BulkLoad::may_rename_and_delete_draft() {
  return call({"RENAMENX", draft_, graph_}).error.starts_with("ERR no such key") &&
         call({"GRAPH.DELETE", draft_}).error.starts_with("ERR Invalid graph operation");
}

// Returns the number of rows in the draft, or 0 if the server refused any.
std::uint64_t BulkLoad::fill_draft(BulkEncoder& encoder, const ChunkSource& rows,
                                   Checkpoint checkpoint) {
  checkpoint.rows = 0;
  const auto finish = [&] {
    const bool is_whole =
        checkpoint.rows > 0 && send(checkpoint_table(checkpoint), false) && await_table();
    return is_whole ? checkpoint.rows : 0;
  };
  for (Chunk chunk = rows(); !chunk.empty(); chunk = rows()) {
    for (const Batch& batch : chunk) {
      for (cypher::Rows rest = batch.rows; !rest.empty();) {
        const BulkTable table = encoder.encode(batch, rest);
        if (table.rows == 0) return finish();
        if (!send(table, checkpoint.rows == 0)) return 0;
        checkpoint.rows += table.rows;
        rest = rest.subspan(table.rows);
      }
    }
  }
  return finish();
}

// Each table is encoded while the server reads the one before, but is sent only if that one was
// taken: the server would not notice edges between nodes that it lacks.
bool BulkLoad::send(const BulkTable& table, bool is_first) {
  if (!await_table()) return false;
  const std::string rows = std::to_string(table.rows);
  std::vector<std::string_view> command = {"GRAPH.BULK", draft_};
  if (is_first) command.emplace_back("BEGIN");
  // The numbers of nodes, of edges, of tables of nodes and of tables of edges.
  if (table.has_edges) {
    command.insert(command.end(), {"0", rows, "0", "1", table.bytes});
  } else {
    command.insert(command.end(), {rows, "0", "1", "0", table.bytes});
  }
  client_.send_command(command);
  return true;
}

bool BulkLoad::await_table() {
  return !client_.is_owed_a_reply() || client_.receive().error.empty();
}

Reply BulkLoad::call(const std::vector<std::string_view>& command) {
  client_.send_command(command);
  return client_.receive();
}

}  // namespace reknit::falkordb
