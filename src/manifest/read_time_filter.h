#pragma once

#include "core/table_connector.h"
#include "manifest/fields.h"

namespace reknit::manifest {

// An `interval` is resolved into the window's end.
TimeFilter read_time_filter(const YamlNode& node, Problems& problems);

}  // namespace reknit::manifest
