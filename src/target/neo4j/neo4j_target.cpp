#include "target/neo4j/neo4j_target.h"

#include <fmt/format.h>

#include "target/cypher/cypher_target.h"
#include "target/cypher/scan_shape.h"
#include "target/neo4j/bolt.h"
#include "target/neo4j/constraints.h"
#include "target/neo4j/dialect.h"

namespace reknit {
namespace neo4j {
namespace {

using cypher::Record;
using cypher::ScanShape;
using cypher::Statement;

class Neo4jTarget final : public cypher::CypherTarget {
 public:
  explicit Neo4jTarget(const ServerAddress& server)
      : CypherTarget(dialect, server), router_(server) {}

  TargetLimits limits() const override {
    return {.chunk_rows = 10'000,
            .stretch = 8,
            .key_bytes = 8'000,
            .value_bytes = std::size_t{64} << 20,
            .holds_null_in_lists = false,
            .holds_nested_lists = false,
            .holds_mixed_lists = false};
  }

  void prepare(const Schema& schema) override {
    auto connection = borrow();
    prepare_constraints(*connection, address(), schema);
    idle_ = std::move(connection);
  }

  void scan(const Schema& schema, VertexTypeId type, const ElementVisitor& visit) override {
    const ScanShape shape(dialect, schema, type);
    scan_pattern(fmt::format("(a:{})", shape.source_label()), shape, visit);
  }

  void scan(const Schema& schema, EdgeTypeId type, const ElementVisitor& visit) override {
    const ScanShape shape(dialect, schema, type);
    scan_pattern(fmt::format("(a:{})-[e:{}]->(b:{})", shape.source_label(), shape.relation(),
                             shape.target_label()),
                 shape, visit);
  }

 private:
  // A connection becomes idle again only after a success, so a failure closes it.
  std::unique_ptr<BoltConnection> borrow() { return idle_ ? std::move(idle_) : router_.connect(); }

  void query(const Statement& statement, const RecordVisitor& visit) {
    auto connection = borrow();
    connection->query(statement, visit);
    idle_ = std::move(connection);
  }

  void scan_pattern(const std::string& pattern, const ScanShape& shape,
                    const ElementVisitor& visit) {
    StoredElement element;
    query({fmt::format("MATCH {} RETURN {}, properties({})", pattern, shape.end_keys(),
                       shape.element())},
          [&](Record& record) {
            if (record.size() != 2) throw_malformed();
            std::vector<Value>& entries = record[1].items;
            element.properties.clear();
            for (std::size_t index = 0; index + 1 < entries.size(); index += 2) {
              element.properties.emplace_back(std::move(entries[index].text),
                                              std::move(entries[index + 1]));
            }
            if (shape.complete(record[0].items, element)) visit(element);
          });
  }

  std::optional<Record> read(const Statement& statement) override {
    std::optional<Record> only;
    query(statement, [&](Record& record) { only = std::move(record); });
    if (!only) throw_malformed();
    return only;
  }

  void begin_write(bool is_first_ever) override {
    writing_ = borrow();
    if (is_first_ever) constrain_checkpoint(*writing_);
    writing_->begin();
  }

  void send(const Statement& statement) override { writing_->send(statement); }

  Record receive() override {
    Record only;
    writing_->receive([&](Record& record) { only = std::move(record); });
    if (only.empty()) throw_malformed();
    return only;
  }

  void commit() override {
    writing_->commit();
    idle_ = std::move(writing_);
  }

  void abandon() override { writing_.reset(); }

  Router router_;
  std::unique_ptr<BoltConnection> idle_;
  std::unique_ptr<BoltConnection> writing_;
};

}  // namespace
}  // namespace neo4j

std::unique_ptr<Target> open_neo4j(const ServerAddress& address) {
  return std::make_unique<neo4j::Neo4jTarget>(address);
}

}  // namespace reknit
