#pragma once

#include <memory>
#include <string>
#include <vector>

#include "machine.h"

namespace reknit::events {
class EventSource;
}

namespace reknit::simulator {

// A source of events that, like a PostgreSQL slot, drops those that it is told are durable.
struct EventLog {
  struct Line {
    std::string json;
    bool ends_epoch = false;  // The last one does.
  };

  std::unique_ptr<events::EventSource> connect(Machine& machine);

  std::string name;
  std::vector<Line> lines;
  std::size_t dropped = 0;
};

std::string event_json(const World& world, const Mapping& mapping, const Entry& event);

}  // namespace reknit::simulator
