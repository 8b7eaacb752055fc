#include "target/neo4j/constraints.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <thread>

#include "core/hash.h"
#include "core/lists.h"
#include "target/neo4j/dialect.h"
#include "target/neo4j/failure.h"

namespace reknit::neo4j {
namespace {

constexpr std::chrono::milliseconds poll_interval{100};

struct Key {
  std::string label;
  std::vector<std::string> properties;

  bool operator==(const Key&) const = default;
};

struct Index {
  Key key;
  std::string name;
  std::string state;
  bool has_constraint = false;
};

Key key_of(const VertexType& type) {
  Key key{type.name};
  for (const PropertyId id : type.key) key.properties.push_back(type.property(id).name);
  return key;
}

// The name is what tells our constraints from other people's.
std::string name_for(std::string_view prefix, const Key& key) {
  std::string identity;
  put_sized(identity, key.label);
  for (const std::string& property : key.properties) put_sized(identity, property);
  return fmt::format("{}{:016x}", prefix, hash_of(identity));
}

std::string constraint_name(const Key& key) {
  return name_for("reknit_", key);
}

std::string property_list(const Key& key) {
  std::vector<std::string> properties;
  properties.reserve(key.properties.size());
  for (const std::string& name : key.properties) properties.push_back("n." + dialect.quote(name));
  return fmt::format("{}", fmt::join(properties, ", "));
}

// What follows FOR in each index that the manifest asks for, by the index's name.
std::map<std::string, std::string> declared_indexes(const Schema& schema) {
  std::map<std::string, std::string> declared;
  const auto add = [&](std::string_view prefix, const std::string& pattern, const Key& key) {
    declared[name_for(prefix, key)] = fmt::format("{} ON ({})", pattern, property_list(key));
  };
  for (const VertexType& type : schema.vertices) {
    for (const reknit::Index& index : type.indexes) {
      const Key key{type.name, index.properties};
      if (type.status != TypeStatus::current || key == key_of(type)) continue;
      add("reknit_on_node_", fmt::format("(n:{})", dialect.quote(type.name)), key);
    }
  }
  for (const EdgeType& type : schema.edges) {
    for (const reknit::Index& index : type.indexes) {
      if (type.status != TypeStatus::current) continue;
      add("reknit_on_edge_", fmt::format("()-[n:{}]-()", dialect.quote(type.name)),
          {type.name, index.properties});
    }
  }
  return declared;
}

// Nothing waits for these: no write needs them.
void follow_declared_indexes(BoltConnection& connection, const Schema& schema) {
  std::map<std::string, std::string> missing = declared_indexes(schema);
  std::vector<std::string> unwanted;
  connection.query({"SHOW RANGE INDEXES YIELD name WHERE name STARTS WITH 'reknit_on_'"},
                   [&](std::vector<Value>& record) {
                     if (missing.erase(record.at(0).text) == 0) unwanted.push_back(record[0].text);
                   });
  for (const std::string& name : unwanted) {
    connection.query({fmt::format("DROP INDEX {} IF EXISTS", dialect.quote(name))});
  }
  for (const auto& [name, shape] : missing) {
    connection.query({fmt::format("CREATE INDEX {} IF NOT EXISTS FOR {}", name, shape)});
  }
}

std::vector<Index> list_indexes(BoltConnection& connection) {
  std::vector<Index> indexes;
  connection.query({"SHOW RANGE INDEXES YIELD labelsOrTypes, properties, name, state, "
                    "owningConstraint, entityType WHERE entityType = 'NODE'"},
                   [&](std::vector<Value>& record) {
                     Index index{{record.at(0).items.at(0).text},
                                 record.at(2).text,
                                 record.at(3).text,
                                 record.at(4).kind != ValueKind::null};
                     for (const Value& name : record[1].items)
                       index.key.properties.push_back(name.text);
                     indexes.push_back(std::move(index));
                   });
  return indexes;
}

const Index* find_index(const std::vector<Index>& indexes, const Key& key) {
  const auto found = std::find_if(indexes.begin(), indexes.end(),
                                  [&](const Index& index) { return index.key == key; });
  return found == indexes.end() ? nullptr : &*found;
}

void create_constraint(BoltConnection& connection, const Key& key) {
  try {
    connection.query(
        {fmt::format("CREATE CONSTRAINT {} IF NOT EXISTS FOR (n:{}) REQUIRE ({}) IS UNIQUE",
                     constraint_name(key), dialect.quote(key.label), property_list(key))});
  } catch (const Refusal& refusal) {
    if (refusal.title() != "ConstraintCreationFailed") throw;
    throw Error(ErrorKind::target,
                fmt::format("Neo4j cannot make ({}) unique among the nodes labelled {}",
                            fmt::join(key.properties, ", "), key.label),
                "merge or delete the nodes there that share a key, and run again");
  }
}

void await_indexes(BoltConnection& connection, const ServerAddress& address,
                   std::vector<Key> keys) {
  while (!keys.empty()) {
    const std::vector<Index> indexes = list_indexes(connection);
    std::erase_if(keys, [&](const Key& key) {
      const Index* const index = find_index(indexes, key);
      if (index != nullptr && index->state != "FAILED") return index->state == "ONLINE";
      throw Error(ErrorKind::target,
                  fmt::format("the index on the key of {} in {} has failed", key.label,
                              address.printable()),
                  "SHOW INDEXES YIELD * says why; drop it and run again");
    });
    if (!keys.empty()) std::this_thread::sleep_for(poll_interval);
  }
}

}  // namespace

void prepare_constraints(BoltConnection& connection, const ServerAddress& address,
                         const Schema& schema) {
  // One that is no longer wanted may cover a new key, and so stand in its constraint's way.
  follow_declared_indexes(connection, schema);
  std::vector<Key> needed;
  for (const VertexType& type : schema.vertices) {
    if (type.status != TypeStatus::replaced) needed.push_back(key_of(type));
  }
  const std::vector<Index> indexes = list_indexes(connection);

  for (const VertexType& type : schema.vertices) {
    const Key key = key_of(type);
    const Index* const index = find_index(indexes, key);
    if (index != nullptr && index->name == constraint_name(key) && !is_among(key, needed)) {
      connection.query({fmt::format("DROP CONSTRAINT {} IF EXISTS", index->name)});
    }
  }

  std::vector<Key> awaited;
  for (const Key& key : needed) {
    const Index* const index = find_index(indexes, key);
    // An index of ours with no constraint is what a crash leaves of a half-made one.
    const bool is_missing =
        index == nullptr || (!index->has_constraint && index->name == constraint_name(key));
    if (is_missing) create_constraint(connection, key);
    if (is_missing || index->state != "ONLINE") awaited.push_back(key);
  }
  await_indexes(connection, address, std::move(awaited));
}

void constrain_checkpoint(BoltConnection& connection) {
  create_constraint(connection,
                    {std::string(cypher::checkpoint_label), {std::string(cypher::checkpoint_key)}});
}

}  // namespace reknit::neo4j
