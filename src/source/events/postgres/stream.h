#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "source/events/event_source.h"
#include "source/events/postgres/tables.h"
#include "source/table/postgres_link.h"

namespace reknit::events::postgres {

// Reads the slot over a replication connection, and now and then calls `watch` with its position.
// All that it is given outlives it.
std::unique_ptr<EventSource> open_stream(tables::PostgresLink& link, tables::Database& database,
                                         const std::string& slot,
                                         const std::vector<WantedTable>& wanted,
                                         const Survey& found, std::function<void(Position&)> watch);

}  // namespace reknit::events::postgres
