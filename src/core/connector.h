#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/api_connector.h"
#include "core/file_connector.h"
#include "core/kafka_connector.h"
#include "core/table_connector.h"

namespace reknit {

// What is particular to each kind of connector.
using ConnectorSpec = std::variant<FileConnector, TableConnector, ApiConnector, KafkaConnector>;

// Where records come from. It never holds a credential: `proxy` only names a connection.
struct Connector {
  std::string name;  // May be empty.
  std::string hash;  // Of the spec.
  ConnectorSpec spec;
  std::vector<std::string> resources;
  std::string proxy;         // Empty for the default connection.
  std::string definition;    // Its fields as a YAML mapping, which patches start from.
  std::string written_hash;  // As the manifest has it.

  const std::string& label() const { return name.empty() ? hash : name; }
  bool is_patched() const { return hash != written_hash; }
  bool feeds(std::string_view resource) const;
};

std::optional<std::size_t> index_of_connector(const std::vector<Connector>& connectors,
                                              std::string_view name_or_hash);
// The connector for each of whose records this one makes its requests. Null if there is none.
const Connector* parent_of(const Connector& connector, const std::vector<Connector>& connectors);

}  // namespace reknit
