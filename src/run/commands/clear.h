#pragma once

#include "run/writer.h"

namespace reknit {

// Commits an epoch that prunes every owner, as a whole load of no records would.
void clear_graph(Writer& writer);

}  // namespace reknit
