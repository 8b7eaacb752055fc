#pragma once

#include <memory>
#include <string>

#include "core/connection.h"
#include "source/events/event_source.h"
#include "source/source.h"

namespace reknit::events {

// All partitions of the topics that end the connection's URL, as in kafka://host:9092/one,two.
// The group only shows others how far the ledger has come.
std::unique_ptr<EventSource> open_event_topics(const Connection& connection,
                                               const std::string& group);

}  // namespace reknit::events
