#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/connection.h"
#include "core/connector.h"
#include "source/source.h"

namespace reknit {

extern const ConnectionKind api_connections;

struct ConnectedApi {
  const Connector& connector;  // Of an API. It outlives its source.
  Connection connection;
};

// Reads the first connector, whose parent is the second, and so on. Connects to nothing yet.
std::unique_ptr<Source> open_api(std::span<const ConnectedApi> lineage, Warn warn);

// The request as the manifest has it, for people to see.
std::string shown_request(const ApiConnector& api);

}  // namespace reknit
