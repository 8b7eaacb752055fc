#pragma once

#include <gtest/gtest.h>

#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "target/address.h"
#include "target/cypher/statements.h"
#include "target/target.h"
#include "thrown.h"

namespace reknit::test {

// Packed values.
std::string null();
std::string boolean(bool value);
std::string integer(std::int64_t value);
std::string real(double value);
std::string text(std::string_view value);
std::string moment(std::string_view iso);
std::string list(const std::vector<std::string>& items);

// Packed values by name. A graph is that by packed key.
using Properties = std::map<std::string, std::string>;
using Elements = std::map<std::string, Properties>;

struct Item {
  std::string key;
  Properties patch;
};

// The types of ServerTest's schema.
inline constexpr VertexTypeId part{0};  // Part: id; a, b, c, when, sync_hash.
inline constexpr VertexTypeId bin{1};   // Bin: day, size; a.
inline constexpr EdgeTypeId uses{0};    // Part to Part; a, b.
inline constexpr EdgeTypeId stored{1};  // Part to Bin: lot, shelf; a, b.

// Runs on each real server, which servers.py starts, with an empty graph.
class ServerTest : public testing::TestWithParam<ServerScheme> {
 protected:
  void SetUp() override;

  static bool is_neo4j() { return GetParam() == ServerScheme::bolt; }
  // The value of REKNIT_TEST_<server><suffix>, or empty.
  static std::string setting(const std::string& suffix);
  static std::unique_ptr<Target> open(const ServerAddress& server);

  template <typename TypeId>
  Batch batch(Operation operation, TypeId type, const std::vector<Item>& items) {
    return make_batch(operation, static_cast<std::uint16_t>(type), schema[type], items);
  }
  // Where the chunk takes the checkpoint from `at`.
  Checkpoint after(const Chunk& chunk) const;
  void apply(const Chunk& chunk);
  template <typename TypeId>
  void apply(Operation operation, TypeId type, const std::vector<Item>& items) {
    apply({batch(operation, type, items)});
  }

  template <typename TypeId>
  Elements scan(TypeId type) {
    Elements elements;
    target->scan(schema, type, [&](const StoredElement& element) { add(element, elements); });
    return elements;
  }

  // Runs Cypher beside the target, and returns the first column as JSON, one record a line.
  std::string cypher(const std::string& query) const;
  // Sends a command to FalkorDB's Redis, which must accept it.
  Value redis(std::initializer_list<std::string_view> command) const;

  ServerAddress address;
  Schema schema;
  std::unique_ptr<Target> target;
  Checkpoint at;

 private:
  Batch make_batch(Operation operation, std::uint16_t id, const ElementType& type,
                   const std::vector<Item>& items);
  static void add(const StoredElement& element, Elements& elements);
  void wipe() const;

  std::list<std::string> bytes_;
};

// The error that the action throws. The test fails if there is none.
// Parts with the keys 0 to count - 1.
std::vector<Item> numbered(std::int64_t count);

}  // namespace reknit::test
