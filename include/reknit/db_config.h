#pragma once

#include <string>

namespace reknit {

// Reads a db config, such as {db_type: neo4j, uri: "bolt://db:7687"}, and returns the URL for
// Options::target. That holds the password, so it is not fit to print. Keys that the file lacks
// come from the environment, and a FalkorDB config that names no graph gets `default_graph`.
// Throws one `manifest` error that lists the mistakes and quotes no value.
std::string target_of_db_config(const std::string& path, const std::string& default_graph);

}  // namespace reknit
