#include "core/connector.h"

#include <algorithm>

namespace reknit {

bool Connector::feeds(std::string_view resource) const {
  return std::find(resources.begin(), resources.end(), resource) != resources.end();
}

std::optional<std::size_t> index_of_connector(const std::vector<Connector>& connectors,
                                              std::string_view name_or_hash) {
  if (name_or_hash.empty()) return std::nullopt;
  for (std::size_t index = 0; index < connectors.size(); ++index) {
    const Connector& connector = connectors[index];
    if (connector.name == name_or_hash || connector.hash == name_or_hash) return index;
  }
  return std::nullopt;
}

}  // namespace reknit
