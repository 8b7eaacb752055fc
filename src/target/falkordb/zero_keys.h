#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>

#include "core/chunk.h"
#include "target/falkordb/graph_client.h"

namespace reknit::falkordb {

// An index that FalkorDB 4.16 has loaded from a snapshot, as after a restart, finds no 0 or false,
// not even one written since. Such a key would be doubled, so that index is made anew.
class ZeroKeys {
 public:
  ZeroKeys(GraphClient& client, std::function<void(const Schema&)> await_indexes)
      : client_(client), await_indexes_(std::move(await_indexes)) {}

  // Throws ContentRefused if the chunk has such a key and its index cannot be mended.
  void make_findable(const Schema& schema, const Chunk& chunk);
  // The server may have restarted.
  void forget() { sound_.clear(); }

 private:
  void check(const Schema& schema, VertexTypeId type, std::string_view& key);
  bool finds_zero(const std::string& label, const std::string& field);
  bool rebuild_index(const std::string& label);

  GraphClient& client_;
  std::function<void(const Schema&)> await_indexes_;
  // An index may find a zero in one field of a key and not in another.
  std::set<std::pair<VertexTypeId, PropertyId>> sound_;
};

}  // namespace reknit::falkordb
