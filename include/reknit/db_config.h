#pragma once

#include <map>
#include <string>

#include "reknit/connections.h"

namespace reknit {

// Reads a db config, such as {db_type: neo4j, uri: "bolt://db:7687"}, and returns the URL for
// Options::target. That holds the password, so it is not fit to print. Keys that the file lacks
// come from the environment, and a FalkorDB config that names no graph gets `default_graph`.
// Throws one `manifest` error that lists the mistakes and quotes no value.
std::string target_of_db_config(const std::string& path, const std::string& default_graph);

// These take a db config's text, which `path` names in messages.
std::string target_of_db_config_text(const std::string& text, const std::string& path,
                                     const std::string& default_graph);
// For PostgreSQL as a source. Keys that it lacks come from POSTGRES_<KEY>.
ConnectionConfig source_of_db_config_text(const std::string& text, const std::string& path);
// The keys that it has, each by its main spelling. It need not name a server.
std::map<std::string, std::string> keys_of_db_config_text(const std::string& text,
                                                          const std::string& path);

}  // namespace reknit
