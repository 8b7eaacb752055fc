#include "target/falkordb/falkordb_target.h"

#include <algorithm>
#include <set>
#include <thread>

#include "target/cypher/cypher_target.h"
#include "target/falkordb/bulk_load.h"
#include "target/falkordb/dialect.h"
#include "target/falkordb/graph_client.h"
#include "target/falkordb/scan.h"
#include "target/falkordb/zero_keys.h"

namespace reknit {
namespace falkordb {
namespace {

using cypher::Record;
using cypher::Statement;

constexpr std::chrono::milliseconds poll_interval{10};

// FalkorDB has one index for each label, which serves any mix of its properties.
std::set<std::string> indexed_properties(const ElementType& type) {
  std::set<std::string> names;
  if (type.status != TypeStatus::current) return names;
  for (const Index& index : type.indexes)
    names.insert(index.properties.begin(), index.properties.end());
  return names;
}

class FalkorDbTarget final : public cypher::CypherTarget {
 public:
  explicit FalkorDbTarget(const ServerAddress& server)
      : CypherTarget(dialect, server), client_(server) {}

  TargetLimits limits() const override {
    // A chunk is many statements, so that all but its first are encoded and sent while
    // another runs.
    return {.chunk_rows = 200'000,
            .chunk_bytes = std::size_t{16} << 20,
            .key_bytes = indexed_bytes,
            .value_bytes = std::size_t{64} << 20,
            .holds_nul_in_text = false,
            .holds_null_in_lists = false,
            .holds_nested_lists = false,
            .holds_blank_keys = false};
  }

  std::uint64_t seed(const Schema& schema, const ChunkSource& rows, const Checkpoint& end,
                     std::size_t memory_limit_bytes) override {
    return bulk_load_.run(schema, rows, end, memory_limit_bytes);
  }

  void prepare(const Schema& schema) override {
    for (const VertexType& type : schema.vertices) {
      if (type.status == TypeStatus::replaced) continue;
      for (const PropertyId id : type.key) client_.create_index(type.name, type.property(id).name);
      for (const std::string& name : indexed_properties(type))
        client_.create_index(type.name, name);
    }
    for (const EdgeType& type : schema.edges) {
      for (const std::string& name : indexed_properties(type))
        client_.create_edge_index(type.name, name);
    }
    register_property_names(schema);
    await_indexes(schema);
    zero_keys_.forget();
  }

  void finish(const Schema&) override { bulk_load_.finish(); }

  void scan(const Schema& schema, VertexTypeId type, const ElementVisitor& visit) override {
    scan_pages(client_, {dialect, schema, type}, visit);
  }

  void scan(const Schema& schema, EdgeTypeId type, const ElementVisitor& visit) override {
    scan_pages(client_, {dialect, schema, type}, visit);
  }

 private:
  // A statement that brings a new name takes it back if it fails, even from another statement
  // that is already planned with it. So all names come first, on a node that nobody sees.
  void register_property_names(const Schema& schema) {
    std::set<std::string_view> names;
    const auto add_names = [&](const ElementType& type) {
      for (const Property& property : type.properties) {
        if (type.status == TypeStatus::current && !property.dropped) names.insert(property.name);
      }
    };
    std::for_each(schema.vertices.begin(), schema.vertices.end(), add_names);
    std::for_each(schema.edges.begin(), schema.edges.end(), add_names);
    names.insert(cypher::checkpoint_key);
    if (const auto known =
            read({"CALL db.propertyKeys() YIELD propertyKey RETURN collect(propertyKey)"})) {
      for (const Value& name : known->at(0).items) names.erase(name.text);
    }
    if (names.empty()) return;

    const auto parameters = dialect.new_parameters();
    parameters->name("names");
    parameters->begin_map(names.size());
    for (const std::string_view name : names) {
      parameters->key(name);
      parameters->integer(0);
    }
    parameters->end_map();
    send({"CREATE (n) SET n += $names DELETE n RETURN 0", parameters->finish()});
    receive();
  }

  void await_indexes(const Schema& schema) {
    while (is_building_index(schema)) std::this_thread::sleep_for(poll_interval);
  }

  bool is_building_index(const Schema& schema) {
    const auto record =
        read({"CALL db.indexes() YIELD label, entitytype, status "
              "WHERE entitytype = 'NODE' AND status <> 'OPERATIONAL' "
              "RETURN collect(label)"});
    if (!record) return false;
    const std::vector<Value>& labels = record->at(0).items;
    return std::any_of(labels.begin(), labels.end(),
                       [&](const Value& label) { return schema.find_vertex(label.text); });
  }

  void before_applying(const Schema& schema, const Chunk& chunk) override {
    zero_keys_.make_findable(schema, chunk);
  }

  // Before 4.20, a deleted node stays under any label that no query has scanned since the graph
  // last grew, and reading it there crashes the server. The label may be someone else's.
  void before_deleting_vertices() override {
    const auto labels = read({"CALL db.labels() YIELD label RETURN collect(label)"});
    if (!labels) return;
    for (const Value& label : labels->at(0).items) {
      if (label.text.find_first_of(dialect.refused_in_names) == std::string::npos)
        read(cypher::Statements::count_one(dialect, label.text));
    }
  }

  std::optional<Record> read(const Statement& statement) override {
    return client_.read_one(statement);
  }
  void begin_write(bool) override {}
  void send(const Statement& statement) override { client_.send_write(statement); }
  Record receive() override { return client_.receive_one(); }
  void commit() override {}
  void abandon() override { client_.close(); }

  GraphClient client_;
  BulkLoad bulk_load_{client_, address().database};
  ZeroKeys zero_keys_{client_, [this](const Schema& schema) { await_indexes(schema); }};
};

}  // namespace
}  // namespace falkordb

std::unique_ptr<Target> open_falkordb(const ServerAddress& address) {
  return std::make_unique<falkordb::FalkorDbTarget>(address);
}

}  // namespace reknit
