#include "reknit/db_config.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "reknit/error.h"
#include "temporary_folder.h"

namespace reknit {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

// These tests compare URLs and connect to nothing.
class DbConfigTest : public testing::Test {
 protected:
  void SetUp() override { forget_variables(); }
  void TearDown() override { forget_variables(); }

  std::string url_of(const std::string& config) const {
    const std::string path = folder_.path + "/db.yaml";
    std::ofstream(path) << config;
    return target_of_db_config(path, "shop");
  }

  std::string refusal_of(const std::string& config) const {
    try {
      return "accepted as " + url_of(config);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::manifest);
      return error.what();
    }
  }

 private:
  static void forget_variables() {
    std::vector<std::string> names;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string text = *entry;
      if (text.starts_with("NEO4J_") || text.starts_with("FALKORDB_")) {
        names.push_back(text.substr(0, text.find('=')));
      }
    }
    for (const std::string& name : names) unsetenv(name.c_str());
  }

  TemporaryFolder folder_;
};

TEST_F(DbConfigTest, GivesTheTargetsUrl) {
  const Cases cases = {
      {"{db_type: neo4j, uri: 'bolt://db:1', username: u, password: 'p@:/%', database: a b}",
       "bolt://u:p%40%3A%2F%25@db:1/a%20b"},
      {"{db_type: Neo4j, uri: 'neo4j+s://u:p%40@db/main', request_timeout: 2.5}",
       "neo4j+s://u:p%40@db/main?timeout=2.5"},
      {"{db_type: neo4j, uri: 'bolt://u:old@db/a', password: new, database: b}",
       "bolt://u:new@db/b"},
      {"{connection_type: neo4j, hosts: ['bolt://db:1'], cred_name: u, cred_pass: 007}",
       "bolt://u:007@db:1/"},
      {"{db_type: neo4j, protocol: https, hostname: db, port: 1, bolt_port: 2}",
       "bolt+s://:@db:2/"},
      {"{db_type: neo4j, url: 'bolt://[::1]', port: 3, schema_name: s, alias: a, proxy_name: p}",
       "bolt://:@[::1]:3/"},
      {R"({"db_type": "falkordb", "uri": "redis://db:1/0", "password": null})",
       "falkordb://:@db:1/shop"},
      {"{db_type: falkordb, uri: 'rediss://db', database: g}", "falkordb+s://:@db/g"},
  };
  for (const auto& [config, url] : cases) EXPECT_EQ(url_of(config), url) << config;
}

TEST_F(DbConfigTest, TakesFromTheEnvironmentOnlyWhatTheFileLacks) {
  setenv("NEO4J_URI", "bolt://far:1", 1);
  setenv("NEO4J_USERNAME", "them", 1);
  setenv("NEO4J_PASSWORD", "p/w", 1);
  setenv("NEO4J_PORT", "tcp://link:2", 1);
  setenv("FALKORDB_DATABASE", "g", 1);
  EXPECT_EQ(url_of("db_type: neo4j"), "bolt://them:p%2Fw@far:1/");
  EXPECT_EQ(url_of("{db_type: neo4j, uri: 'bolt://me@db'}"), "bolt://me:p%2Fw@db/");
  EXPECT_EQ(url_of("{db_type: neo4j, hostname: db, port: 3, username: me}"),
            "bolt://me:p%2Fw@db:3/");
  EXPECT_EQ(url_of("{db_type: falkordb, hostname: db}"), "falkordb://:@db/g");
}

TEST_F(DbConfigTest, RefusesWithoutQuotingThePassword) {
  const Cases cases = {
      {"{db_type: arango, password: hunter2}", "ArangoDB is not supported"},
      {"db_type: tigergraph", "TigerGraph is not supported"},
      {"db_type: memgraph", "Memgraph is not supported"},
      {"db_type: nebula", "NebulaGraph is not supported"},
      {"db_type: postgres", "PostgreSQL is not supported"},
      {"{db_type: graflo_backend, output_dir: x}", "GraFlo's file backend is not supported"},
      {"db_type: hunter2", "db.yaml:1:10: error: 'db_type' names no known database"},
      {"password: hunter2", "needs 'db_type'"},
      {"hunter2", "must be a mapping"},
      {"db_type: neo4j", "set NEO4J_URI"},
      {"{db_type: neo4j, uri: db, password: a,hunter2}", "unknown key"},
      {"{db_type: neo4j, uri: db, pasword: hunter2}", "did you mean 'password'?"},
      {"{db_type: neo4j, uri: db, password: [hunter2]}", "'password' must be one value"},
      {"{db_type: neo4j, uri: db, password: a, cred_pass: hunter2}", "repeats 'password'"},
      {"db_type: neo4j\npassword: *hunter2", "cannot be read as YAML"},
      {"db_type: neo4j\npassword: 'hunter2", "cannot be read as YAML"},
      {"{db_type: neo4j, uri: 'bolt://u:1/hunter2@db'}", "is not a URL"},
      {"{db_type: neo4j, uri: 'redis://u:hunter2@db'}", "has no scheme of Neo4j"},
      {"{db_type: neo4j, uri: 'http://db:1'}", "add 'bolt_port'"},
      {"{db_type: neo4j, uri: 'db:1', port: 2}", "'port' differs from that in 'uri'"},
      {"{db_type: neo4j, hostname: 'hunter2@db'}", "is not a host's name"},
      {"{db_type: neo4j, hostname: db, port: hunter2}", "'port' is not a number"},
      {"{db_type: falkordb, uri: 'redis://db/1'}", "Redis database other than 0"},
  };
  for (const auto& [config, words] : cases) {
    const std::string message = refusal_of(config);
    EXPECT_NE(message.find(words), std::string::npos) << config << "\n" << message;
    EXPECT_EQ(message.find("hunter2"), std::string::npos) << message;
  }
}

}  // namespace
}  // namespace reknit
