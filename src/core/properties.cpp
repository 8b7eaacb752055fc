#include "core/properties.h"

namespace reknit {

bool overlay_properties(std::string& properties, std::string_view later) {
  if (later.empty() || properties == later) return false;
  if (properties.empty()) {
    properties = later;
    return false;
  }
  std::string merged;
  bool overrides = false;
  zip_properties(properties, later, [&](PropertyId id, std::string_view was, std::string_view now) {
    overrides = overrides || (!was.empty() && !now.empty() && was != now);
    put_property(merged, id, now.empty() ? was : now);
  });
  properties = std::move(merged);
  return overrides;
}

}  // namespace reknit
