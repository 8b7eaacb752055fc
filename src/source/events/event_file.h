#pragma once

#include <memory>
#include <string>

#include "source/events/event_source.h"

namespace reknit::events {

// The events of a file, or of standard input for "-". It goes on after the lines that were read
// before, if the file still starts with them.
std::unique_ptr<EventSource> open_event_file(const std::string& path);

}  // namespace reknit::events
